from unittest import mock

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from projects import DEFAULTS
from soundscene.frontends import choosing
from soundscene.frontends.bank import Bank
from soundscene.models.classifier import Classifier
from soundscene.models.modern import discriminant
from soundscene.models.network import Examples, balanced_sample
from soundscene.models.recipe import Architecture
from soundscene.training.sequences import Sequences
from soundscene.training.trainer import Trainer


def build(name, frames=150, classes=15, **changes):
    torch.manual_seed(0)
    recipe = DEFAULTS.models[name]
    features, frames = DEFAULTS.features[recipe.features], recipe.frames or frames
    bands = choosing.for_audio(features).finish(np.zeros((1, features.bands))).size
    sizes = {"bands": bands, "frames": frames, "hop": recipe.hop or frames}
    architecture = {"network": recipe.network, "classes": classes, "decision": recipe.decision}
    return Classifier(Architecture(**architecture | sizes | changes)).eval()


def dense(*sizes):
    return sum((inputs + 1) * outputs for inputs, outputs in zip(sizes, sizes[1:], strict=False))


CNN2 = dense(25, 128) + 2 * 128 + dense(25 * 128, 256) + 2 * 256 + dense(3 * 256, 15)
GATE, HEAD = (40 + 100 + 2) * 100, dense(100, 500, 15)  # torch gives a gate two biases
PARAMETERS = {
    "cnn2": CNN2,
    "cnn2_mfcc": CNN2,
    "cnn1": dense(60 * 15, 2048, 15) + 2 * 2048,
    "mlp": dense(900, 512, 512, 15) + 4 * 512,
    "vij_dnn": dense(400, 400, 400, 15),
    "vij_rnn": GATE + HEAD,
    "vij_lstm": 4 * GATE + HEAD,
    "vij_gru": 3 * GATE + HEAD,
    "vij_cnn": dense(9, 32) + dense(9 * 32, 32) + dense(32 * 6 * 36, 15),
    "mlp2017": dense(200, 50, 50, 15),
}


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameter_counts_follow_the_papers(name):
    assert sum(weight.numel() for weight in build(name).parameters()) == PARAMETERS[name]


@pytest.mark.parametrize("name", [*PARAMETERS, "modern_cnn"])
def test_multiply_adds_agree_with_torch(name):
    model = build(name).double()
    with FlopCounterMode(display=False) as counter:
        model.network(torch.zeros(1, model.architecture.frames, model.architecture.bands).double())
    assert model.network.multiply_adds(model.architecture.frames) == counter.get_total_flops() // 2


@pytest.mark.parametrize("frames", [25, 75, 251, 1500])
def test_cnn2_is_the_plain_network_at_any_length(frames):
    ours = build("cnn2", frames).network
    plain = nn.Sequential(
        *(nn.Conv2d(1, 128, 5, padding=2), nn.BatchNorm2d(128, 1e-6), nn.ReLU(), nn.MaxPool2d(5)),
        *(nn.Conv2d(128, 256, 5, padding=2), nn.BatchNorm2d(256, 1e-6), nn.ReLU()),
        *(nn.MaxPool2d((4, frames // 5)), nn.Flatten(), nn.Linear(768, 15)),
    )
    plain.load_state_dict(dict(zip(plain.state_dict(), ours.state_dict().values(), strict=True)))
    inputs = torch.randn(2, frames, 60)
    torch.testing.assert_close(ours.train()(inputs), plain(inputs.mT[:, None]), atol=1e-4, rtol=0)


def test_vij_cnn_is_the_plain_network():
    ours = build("vij_cnn").network
    plain = nn.Sequential(
        *(nn.Conv2d(1, 32, 3), nn.LeakyReLU(0.2), nn.Conv2d(32, 32, 3), nn.LeakyReLU(0.2)),
        *(nn.Flatten(), nn.Linear(32 * 6 * 36, 15)),
    )
    plain.load_state_dict(dict(zip(plain.state_dict(), ours.state_dict().values(), strict=True)))
    plain[-1].weight.data = ours.output.weight.view(15, 6 * 36, 32).mT.flatten(1)  # channels first
    inputs = torch.randn(4, 10, 40)
    torch.testing.assert_close(ours(inputs), plain(inputs[:, None]))


def test_initial_weights_are_glorots():
    network = build("cnn2").network
    limit = np.sqrt(6 / (25 * (128 + 256)))
    assert network.conv2.weight.abs().max().item() == pytest.approx(limit, rel=1e-3)
    assert not network.conv2.bias.any()


@pytest.mark.parametrize("name", ["cnn2", "mlp", "vij_gru", "modern_cnn"])
def test_batches_give_each_clip_its_own_answer(name):
    model, rng = build(name), np.random.default_rng(0)
    sequences = torch.randn(8, 50, model.architecture.bands)
    model.network.prepare(Examples(sequences.__getitem__, np.arange(8) % 2, np.arange(8), 0))
    clips = [
        rng.normal(size=(n, model.architecture.bands)).astype("f") for n in (3, 4200, 150, 290)
    ]
    alone = [model(torch.from_numpy(clip))[0].detach() for clip in clips]
    np.testing.assert_allclose(model.score(clips), alone, atol=1e-4)


@pytest.mark.parametrize("name", [*PARAMETERS, "modern_cnn"])
def test_a_step_stays_on_its_device_and_never_waits_for_it(name, monkeypatch):
    """Torch's meta device stands in for a GPU. It holds no values, so reading one back fails."""
    model, meta = build(name), torch.device("meta")
    shape, labels = model.architecture, np.arange(4)
    bank = Bank.of(np.zeros((4, 300, shape.bands)), 50)
    sequences = Sequences(bank, range(4), shape.frames, shape.hop, torch.device("cpu"))
    trainer = Trainer(model, DEFAULTS.models[name].training, sequences, labels, 0, 1)
    for held in (vars(sequences), vars(trainer)):
        held.update({key: value.to(meta) for key, value in held.items() if torch.is_tensor(value)})
    sequences.device = meta
    # Neither fused optimizers nor mixup's random draw have a meta kernel.
    trainer.optimizer = trainer.schedule = mock.MagicMock()
    monkeypatch.setattr(torch, "_sample_dirichlet", torch.rand_like)
    model.to(meta).train()
    assert trainer.step(torch.arange(4, device=meta), 1).is_meta
    assert all(weight.grad.is_meta for weight in model.parameters())


def test_where_sequences_start():
    model = build("cnn2")
    assert model.starts(1501).tolist() == list(range(0, 1500, 150))
    assert model.starts(290).tolist() == [0, 140]
    assert model.starts(20).tolist() == [0]


@pytest.mark.parametrize(("decision", "winner"), [("vote", 0), ("mean", 1), ("product", 2)])
def test_decisions(decision, winner):
    model = build("mlp2017", classes=3, bands=3, hop=5, decision=decision)
    model.network.forward = lambda sequences: sequences[:, 0]
    chances = [[0.4, 0.3, 0.3]] * 3 + [[0.001, 0.899, 0.1]] * 2 + [[0.3, 0.001, 0.699]]
    assert model.score([np.log(chances, dtype="f").repeat(5, axis=0)]).argmax() == winner


def blobs(frames, values):
    labels = np.arange(90) % 3
    noise = np.random.default_rng(0).normal(size=(90, frames, values))
    return torch.tensor(noise + labels[:, None, None] / 2).float(), labels


def test_gmm_agrees_with_scikit_learn():
    (points, labels), network = blobs(1, 13), build("gmm2013", classes=3).network
    network.fit(Examples(points.__getitem__, labels, labels, 0))
    mixture = GaussianMixture(10, covariance_type="diag", reg_covar=1e-3, random_state=0)
    expected = mixture.fit(points[labels == 1, 0].double().numpy()).score_samples(
        points[:, 0].numpy()
    )
    np.testing.assert_allclose(network(points)[:, 1], expected, rtol=1e-3, atol=1e-2)


def test_svm_agrees_with_scikit_learn():
    (points, labels), network = blobs(5, 60), build("svm", classes=3).network
    network.fit(Examples(points.__getitem__, labels, labels, 0))
    summary = np.c_[points.numpy().mean(1), points.numpy().std(1)]
    machine = make_pipeline(StandardScaler(), OneVsRestClassifier(SVC(C=10))).fit(summary, labels)
    np.testing.assert_allclose(network(points), machine.decision_function(summary), atol=5e-3)


def test_discriminant_agrees_with_scikit_learn():
    points, labels = blobs(1, 5)
    targets = torch.tensor(labels)
    halves = [
        discriminant.moments(points[n::2, 0], targets[n::2], 0 * targets[n::2], 3, 0)
        for n in (0, 1)
    ]
    weights, biases, axes, centroids = discriminant.solve(halves, 0)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(points[:, 0], labels)
    chances = (points[:, 0] @ weights + biases).softmax(1)
    np.testing.assert_allclose(chances, expected.predict_proba(points[:, 0]), atol=1e-4)
    distances = torch.cdist(points[:, 0] @ axes, centroids)
    np.testing.assert_allclose((-(distances**2) / 2).softmax(1), chances, atol=1e-4)


def test_fewer_points_than_values_give_the_same_discriminant():
    points, labels = blobs(1, 200)
    points, targets = points[:, 0], torch.tensor(labels)
    found, _ = discriminant.fit(points, labels, np.arange(90) // 9, 3, 0.9, location_weight=4)
    direct = discriminant.solve(
        [discriminant.moments(points, targets, torch.arange(90) // 9, 3, 3)], 0.5
    )
    scale = found.biases[0] / direct.biases[0]  # the temperature
    np.testing.assert_allclose(found.weights, scale * direct.weights, atol=1e-3 * scale)


def test_sampling_thins_only_the_large_classes():
    labels = np.repeat([0, 1, 2], [100, 3, 50])
    assert np.bincount(labels[balanced_sample(labels, 23, 0)]).tolist() == [10, 3, 10]
