"""The head on an encoder's frames, and fusion by learned weights, on made-up embeddings."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional

from soundscene.data.dataset import Dataset
from soundscene.data.splits import Split
from soundscene.evaluation import predictions
from soundscene.models.modern.embedding_head import EmbeddingHead
from soundscene.models.network import Examples
from soundscene.models.recipe import System
from soundscene.training.jobs import JobName, Result

CLASSES, WIDTH = 8, 64


def unit_vectors(seed, count=CLASSES):
    generator = torch.Generator().manual_seed(seed)
    return functional.normalize(torch.randn(count, WIDTH, generator=generator))


def frames(each, seed, noise=2.0):
    labels = np.arange(each * CLASSES) % CLASSES
    units = functional.normalize(unit_vectors(0)[labels] + noise * unit_vectors(seed, len(labels)))
    return torch.cat([3 * units, units], 1), labels


def fitted(names, each, seed, noise=2.0):
    values, labels = frames(each, seed, noise)
    mean, std = values.mean(0), torch.full((2 * WIDTH,), 0.3)
    normalized = (values - mean) / std
    head = EmbeddingHead(CLASSES, shrinkage=0.6, location_weight=2)
    places = np.arange(len(labels))
    head.fit(
        Examples(lambda rows: normalized[rows, None], labels, places, 0, mean, std, names.numpy())
    )
    return lambda test: head.judge((test - mean) / std, torch.arange(len(test))[:, None])


def accuracy(names, each):
    test, labels = frames(30, seed=99)
    answers = [fitted(names, each, seed)(test).logits.argmax(1).numpy() for seed in range(1, 9)]
    return 100 * np.mean(np.array(answers) == labels)


@pytest.mark.parametrize("each", [1, 2])
def test_names_help_where_they_mean_something_and_do_no_harm_elsewhere(each):
    without = accuracy(torch.zeros(CLASSES, WIDTH), each)
    assert accuracy(unit_vectors(0), each) > without + 10
    assert accuracy(unit_vectors(50), each) > without - 1
    assert accuracy(unit_vectors(0).roll(1, 0), each) > without - 1


@pytest.mark.parametrize("each", [1, 20])
def test_sound_far_from_every_class_is_unfamiliar(each):
    judge, foreign = fitted(unit_vectors(0), each, 1, noise=0.6), unit_vectors(77, 200)
    assert (judge(frames(25, 99, noise=0.6)[0]).unfamiliarity > 0.5).float().mean() <= 0.05
    assert (judge(torch.cat([3 * foreign, foreign], 1)).unfamiliarity > 0.5).float().mean() > 0.9


@pytest.mark.parametrize("skills", [(2.5, 0), (0, 2.5), (1.5, 1.5)])
def test_learned_weights_make_a_fusion_as_good_as_its_better_member(skills):
    rng, labels = np.random.default_rng(0), np.arange(1200) % 4
    clips = pd.DataFrame({"label": labels.astype(str)})
    split = Split(list(range(200)), [], list(range(200, 1200)))
    dataset = Dataset(clips, np.arange(1200), {"final": split})
    members = []
    for name, skill in zip("ab", skills, strict=True):
        logits = 2 * (rng.normal(size=(1200, 4)) + skill * np.eye(4)[labels])
        members.append(Result(JobName(name, "final", 0), {}, {}, logits[200:], logits[:200]))
    system = System(
        name="", trained_on="", weights={"a": 0.2, "b": 1}, learned=[["a"], ["b"]], features={}
    )

    (outcome,) = predictions.outcomes(members, system, dataset)
    alone = [np.mean(member.scores.argmax(1) == labels[200:]) for member in members]
    fused = np.mean(outcome.scores.argmax(1) == labels[200:])
    assert fused > max(alone) + (0.05 if all(skills) else -0.01)

    dataset.labels[200:] = 0  # the test clips' labels take no part
    assert predictions.outcomes(members, system, dataset)[0].weights == outcome.weights
