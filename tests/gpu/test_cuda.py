"""What only a real GPU can show. These need nothing but torch, numpy and pytest beside the core."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch

from soundscene.frontends.bank import Bank
from soundscene.models.classifier import Classifier
from soundscene.models.recipe import Architecture
from soundscene.pipeline import params
from soundscene.training import devices, learning
from soundscene.training.jobs import Clips, Job, JobName
from soundscene.training.sequences import Sequences
from soundscene.training.trainer import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
RECIPES = params.read(params.DEFAULTS).models
CLIPS, FRAMES, BANDS = 120, 300, 60


def job_of(model):
    """Noise, in which every third band is raised according to the class."""
    recipe, labels = RECIPES[model], np.arange(CLIPS) % 3
    clips = np.random.default_rng(0).normal(size=(CLIPS, FRAMES, BANDS))
    clips += (np.arange(BANDS) % 3 == labels[:, None])[:, None]
    frames = recipe.frames or 50
    shape = {"bands": BANDS, "frames": frames, "hop": frames, "classes": 3}
    return Job(
        name=JobName(model, "fold1", 0),
        architecture=Architecture(network=recipe.network, decision=recipe.decision, **shape),
        training=recipe.training,
        epochs=6,
        max_epochs=None,
        mean=[0.0] * BANDS,
        std=[1.0] * BANDS,
        bank=Bank.of(clips, 50),
        fitted=Clips(list(range(90)), labels[:90], np.arange(90)),
        validation=None,
        test=list(range(90, CLIPS)),
        project=Path.cwd(),
    )


@pytest.mark.parametrize("model", ["cnn2", "cnn1", "mlp", "vij_lstm", "vij_cnn", "modern_cnn"])
def test_a_job_learns_and_its_weights_answer_alike_on_a_cpu(model):
    job = job_of(model)
    with learning.computing(1), devices.reserved(job, "cuda", tell=True) as device:
        classifier, _, _ = learning.train(job, device, None, lambda done, expected: None)
        scores = learning.score(job, classifier)
    assert np.mean(scores.argmax(1) == np.array(job.test) % 3) > 0.9
    on_a_cpu = Classifier.restore(classifier.architecture, classifier.weights())
    np.testing.assert_allclose(np.exp(learning.score(job, on_a_cpu)), np.exp(scores), atol=1e-3)


def test_the_plain_step_has_the_gradients_of_the_cpu():
    job, gradients = job_of("cnn2"), []
    classifier = Classifier(job.architecture)
    for device in map(torch.device, ("cpu", "cuda")):
        there = copy.deepcopy(classifier).to(device)
        sequences = Sequences(job.bank, job.fitted.rows, 50, 50, device)
        with learning.computing(1):
            trainer = Trainer(there, job.training, sequences, job.fitted.labels, 0, 1)
            trainer.step(torch.arange(32, device=device), 1)
        gradients.append(torch.cat([w.grad.cpu().flatten() for w in there.parameters()]))
    assert torch.dist(*gradients) < 0.01 * gradients[0].norm()
