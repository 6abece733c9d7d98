"""The fast layers against stock ones in float64."""

import copy
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from soundscene.models import fast
from soundscene.models.fast.dense import Product
from soundscene.models.layers import Dropout
from soundscene.models.papers.cnn1 import Cnn1
from soundscene.models.papers.cnn2 import Cnn2


def cnn2(kernels=(128, 256), size=5, pool=5, band_pool=4, bands=60):
    return Cnn2(bands, 7, kernels=kernels, kernel_size=size, pool=pool, band_pool=band_pool)


def assert_close(ours, theirs, what, floor=0.0):
    error = (ours - theirs).abs().max()
    assert error <= 2e-5 * theirs.abs().max() + floor, what


def assert_agrees(network, inputs, floor=1e-6):
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            nn.init.normal_(layer.weight)
            nn.init.normal_(layer.bias)
            layer.weight.data[::5] = 0
        if isinstance(layer, nn.Conv2d):
            nn.init.normal_(layer.bias)
    stock = copy.deepcopy(network).double()  # only float32 takes the fast path
    pull = torch.randn(len(inputs), 7)
    for training in (True, False):
        if not training:  # a small batch would be scored by the stock layers
            inputs = inputs.repeat(200_000 // inputs.numel() + 1, 1, 1)
            pull = pull.repeat(len(inputs) // len(pull), 1)
        ours, theirs = network.train(training)(inputs), stock.train(training)(inputs.double())
        assert_close(ours, theirs, "logits", floor)
        (ours * pull).sum().backward()
        (theirs * pull).sum().backward()
        largest = max(weight.grad.abs().max() for weight in stock.parameters())
        for (name, a), b in zip(network.named_parameters(), stock.parameters(), strict=True):
            assert_close(a.grad, b.grad, name, floor * largest)
        for (name, a), b in zip(network.named_buffers(), stock.buffers(), strict=True):
            assert_close(a, b, name, floor)


@pytest.fixture(autouse=True, params=[1, 3], ids=["one thread", "three threads"])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("seed", range(8))
def test_cnn2_of_any_shape(seed):
    rng = np.random.default_rng(seed)
    bands, frames, batch = (int(rng.integers(*span)) for span in ((10, 65), (10, 420), (1, 5)))
    kernels = tuple(rng.choice([3, 16, 65], 2).tolist())
    sizes = (int(rng.choice(options)) for options in ([1, 3, 5, 7], [2, 3, 5], [1, 3, 4]))
    assert_agrees(cnn2(kernels, *sizes, bands), torch.randn(batch, frames, bands))


@pytest.mark.parametrize(("batch", "frames"), [(1, 150), (50, 25)])
def test_cnn2_of_the_papers_size(batch, frames):
    assert_agrees(cnn2(), torch.randn(batch, frames, 60))


def test_input_far_from_zero():
    assert_agrees(cnn2((8, 8)), torch.randn(2, 50, 60) + 30, floor=2e-5)


@pytest.mark.parametrize("level", [0.0, -3.0])
def test_silent_input(level):
    assert_agrees(cnn2((8, 8)), torch.full((2, 50, 60), level), floor=2e-4)


@pytest.mark.parametrize(("batch", "frames", "bands"), [(1, 25, 60), (3, 150, 60), (2, 77, 70)])
def test_cnn1(batch, frames, bands):
    network = Cnn1(bands, 7, kernels=70, context=15)
    assert_agrees(network, torch.randn(batch, frames, bands), floor=1e-5)


def test_float32_training_takes_the_fast_path(monkeypatch):
    monkeypatch.setattr(nn.Conv2d, "forward", None)
    assert cnn2((4, 4))(torch.randn(2, 25, 60)).shape == (2, 7)


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 1, 1), (7, 130, 65), (33, 900, 512)])
def test_dense_product(rows, inputs, outputs):
    ours = [torch.randn(n, inputs, requires_grad=True) for n in (rows, outputs)]
    theirs = [tensor.detach().double().requires_grad_() for tensor in ours]
    results = Product.apply(*ours), theirs[0] @ theirs[1].T
    assert_close(*results, "product")
    for result in results:
        result.square().sum().backward()
    for a, b in zip(ours, theirs, strict=True):
        assert_close(a.grad, b.grad, "gradient")


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    kept = Dropout(share)(torch.ones(999, 401))
    assert kept.unique().tolist() == pytest.approx([0, 1 / (1 - share)])
    assert kept.mean().item() == pytest.approx(1, abs=0.005)
    assert abs(torch.corrcoef(torch.stack([kept.flatten()[1:], kept.flatten()[:-1]]))[0, 1]) < 0.01


def test_sliding_equals_stacking():
    layer, frames = nn.Linear(15 * 60, 100), torch.randn(333, 60)
    assert_close(fast.slide(frames, layer), layer(frames.unfold(0, 15, 1).mT.flatten(1)), "slide")


@pytest.mark.slow
def test_processors_with_narrower_vectors():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "one and not narrower"]
    generic = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    done = subprocess.run(command, env=generic, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
