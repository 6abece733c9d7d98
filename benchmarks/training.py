"""Training and scoring against plain PyTorch and scikit-learn, on random features.

python benchmarks/training.py [cnn2] [shapes] [systems]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from harness import CORES, PARAMS, rate, row
from torch import nn

from soundscene.common.processes import TUNING
from soundscene.frontends import choosing
from soundscene.frontends.bank import Bank
from soundscene.models import layers
from soundscene.models.classifier import Classifier
from soundscene.models.fast.dense import Product
from soundscene.models.network import Examples
from soundscene.models.papers import cnn1, mlp
from soundscene.models.recipe import Architecture
from soundscene.training.sequences import Sequences
from soundscene.training.trainer import Trainer

CLASSES = 15
_HOG = "import time\nwhile time.process_time() < 60: pass"
Work = Callable[[], int]


def classifier(name: str, frames: int = 150, kernels: tuple | None = None) -> Classifier:
    recipe = PARAMS.models[name]
    features, frames = PARAMS.features[recipe.features], recipe.frames or frames
    network = recipe.network | ({"kernels": kernels} if kernels else {})
    bands = choosing.for_audio(features).finish(np.zeros((1, features.bands))).size
    sizes = {"bands": bands, "frames": frames, "hop": recipe.hop or frames}
    return Classifier(
        Architecture(network=network, classes=CLASSES, decision=recipe.decision, **sizes)
    )


def random_sequences(model: Classifier, clips: int, device: str = "cpu") -> Sequences:
    """Of thirty-second clips."""
    shape = model.architecture
    bank = Bank.of(np.random.default_rng(0).standard_normal((clips, 1501, shape.bands)), 50)
    return Sequences(bank, range(clips), shape.frames, shape.hop, torch.device(device))


def ours(name: str, *sizes: object) -> Work:
    """The pipeline's own epoch: shifting, cutting, normalizing, learning and a checkpoint."""
    model, training = classifier(name, *sizes), PARAMS.models[name].training
    sequences = random_sequences(model, 8 if model.architecture.hop == 1 else 64)
    trainer = Trainer(model, training, sequences, np.arange(64) % CLASSES, seed=0, epochs=1)

    def epoch() -> int:
        with tempfile.TemporaryDirectory() as folder:
            trainer.run(Path(folder, "checkpoint.pt"))
        return len(sequences)

    return epoch


def plain_cnn2(frames: int, kernels: tuple | None = None) -> nn.Module:
    first, second = kernels or (128, 256)
    return nn.Sequential(
        *(nn.Conv2d(1, first, 5, padding=2), nn.BatchNorm2d(first), nn.ReLU(), nn.MaxPool2d(5)),
        *(nn.Conv2d(first, second, 5, padding=2), nn.BatchNorm2d(second), nn.ReLU()),
        *(nn.MaxPool2d((4, frames // 5)), nn.Flatten(), nn.Linear(3 * second, CLASSES)),
    )


def _stock(
    name: str, frames: int, kernels: tuple | None, style: str
) -> tuple[nn.Module, torch.Tensor]:
    """Stock layers, and one ready batch: the plain loop is spared all loading."""
    batch = PARAMS.models[name].training.batch
    if name == "cnn2":
        network, inputs = plain_cnn2(frames, kernels), torch.randn(batch, 1, 60, frames)
    else:
        for module in (layers, mlp, cnn1):
            module.fast_layers_win = lambda layer, inputs: False
        model = classifier(name, frames)
        network, inputs = (
            model.network,
            torch.randn(batch, model.architecture.frames, model.architecture.bands),
        )
    if style:
        network = network.to(memory_format=torch.channels_last)
    return torch.compile(network) if style == "compiled" else network, inputs


def plain(name: str, frames: int = 150, kernels: tuple | None = None, style: str = "") -> Work:
    network, inputs = _stock(name, frames, kernels, style)
    kind = torch.optim.RMSprop if name.startswith("vij") else torch.optim.Adam
    optimizer, targets = kind(network.parameters(), 1e-3), torch.arange(len(inputs)) % CLASSES

    def step() -> int:
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(inputs), targets).backward()
        optimizer.step()
        return len(inputs)

    return step


def our_scoring(name: str) -> Work:
    model, clips = classifier(name), list(np.random.randn(48, 1501, 60).astype(np.float32))
    return lambda: len(model.score(clips)) * len(model.starts(1501))


def plain_scoring(name: str) -> Work:
    network, inputs = _stock(name, 150, None, "")
    return torch.no_grad()(lambda: len(network.eval()(inputs)))


def our_fit(name: str) -> Work:
    sequences = random_sequences(model := classifier(name, 500), 400 if name == "svm" else 15)
    labels = sequences.clips % (CLASSES if name == "svm" else 1)

    def fit() -> int:
        model.network.fit(
            Examples(lambda rows: sequences.read(torch.from_numpy(rows)), labels, labels, 0)
        )
        return len(labels)

    return fit


def plain_fit(name: str) -> Work:
    import warnings

    from sklearn import mixture, multiclass, svm

    warnings.simplefilter("ignore")
    sequences = random_sequences(model := classifier(name, 500), 400 if name == "svm" else 15)
    frames, sizes = sequences.read(torch.arange(len(sequences))).numpy(), model.architecture.network

    def fit() -> int:
        if name == "svm":
            points = np.c_[frames.mean(1), frames.std(1)]
            multiclass.OneVsRestClassifier(svm.SVC(C=sizes["c"])).fit(
                points, sequences.clips % CLASSES
            )
        else:
            options = {
                "covariance_type": "diag",
                "max_iter": sizes["iterations"],
                "random_state": 0,
            }
            mixture.GaussianMixture(sizes["components"], **options).fit(frames[:, 0].astype(float))
        return len(frames)

    return fit


def product(own: bool) -> Work:
    a, b = torch.randn(2, 1536, 1536)
    return lambda: (Product.apply(a, b) if own else a @ b).numel() * len(a)


def as_in_the_pipeline(setup: Callable[..., Work], *arguments: object) -> float:
    return rate(setup, *arguments, processes=CORES, env=TUNING)


def compare(title: str, theirs: float, our: float) -> None:
    row(title, 1000 / theirs, 1000 / our, our / theirs)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["cnn2", "shapes", "systems"]
    row("Work", "Theirs, ms a sequence", "Ours", "Ratio")
    if "cnn2" in parts:
        fast, slow = as_in_the_pipeline(ours, "cnn2"), rate(plain, "cnn2")
        compare("cnn2 training, plain", slow, fast)
        compare("the same, ours as a lone job", slow, rate(ours, "cnn2", env=TUNING))
        hogs = [subprocess.Popen([sys.executable, "-c", _HOG]) for _ in range(CORES)]
        compare("the same, with every core busy too", slow, rate(ours, "cnn2", env=TUNING))
        for hog in hogs:
            hog.kill()
        for style in ("channels-last", "compiled"):
            compare(f"tuned, {style}", as_in_the_pipeline(plain, "cnn2", 150, None, style), fast)
        compare(
            "cnn2 scoring", rate(plain_scoring, "cnn2"), as_in_the_pipeline(our_scoring, "cnn2")
        )
        limits = [as_in_the_pipeline(product, own) / 1e9 for own in (False, True)]
        print("Large product, G multiply-adds a second: torch {:.0f}, ours {:.0f}".format(*limits))
    if "shapes" in parts:
        lengths = [(frames, None) for frames in (25, 75, 500, 1500)]
        for sizes in [*lengths, (150, (32, 64)), (150, (100, 200)), (150, (256, 512))]:
            title = f"cnn2, {sizes[0] / 50:g} s, kernels {sizes[1] or (128, 256)}"
            compare(title, rate(plain, "cnn2", *sizes), as_in_the_pipeline(ours, "cnn2", *sizes))
    if "systems" in parts:
        for name, recipe in PARAMS.models.items():
            if name.startswith(("cnn2", "modern")):
                continue
            theirs, our = (plain, ours) if recipe.training else (plain_fit, our_fit)
            compare(f"{name} training", rate(theirs, name), as_in_the_pipeline(our, name))
        for name in ("cnn1", "mlp"):
            compare(
                f"{name} scoring", rate(plain_scoring, name), as_in_the_pipeline(our_scoring, name)
            )
