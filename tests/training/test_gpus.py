"""What can be shown of the GPU path without a GPU. tests/gpu has the rest."""

import contextlib
import re
import types
from unittest import mock

import pytest
import torch
from torch import nn

from gpu.test_cuda import job_of
from soundscene import SoundsceneError
from soundscene.models.classifier import Classifier
from soundscene.training import devices, replay
from soundscene.training.sequences import Sequences
from soundscene.training.trainer import Trainer

GIB = 2**30


@pytest.fixture
def cards(monkeypatch, tmp_path):
    """Pretend to have cards of these (capability, gibibytes)."""

    def cards(*kinds):
        def properties(card):
            return types.SimpleNamespace(
                total_memory=kinds[card][1] * GIB, uuid=f"{tmp_path.name}{card}"
            )

        pretence = {
            "is_available": lambda: True,
            "device_count": lambda: len(kinds),
            "get_arch_list": lambda: ["sm_75", "sm_80", "sm_90a", "sm_120", "compute_120"],
            "get_device_capability": lambda card: kinds[card][0],
            "get_device_name": lambda card: f"card {card}",
            "get_device_properties": properties,
            "device": contextlib.nullcontext,
            "empty_cache": lambda: None,
        }
        for name, function in pretence.items():
            monkeypatch.setattr(torch.cuda, name, function)
        monkeypatch.setattr(devices.platformdirs, "user_cache_path", lambda name: tmp_path)

    return cards


@pytest.mark.parametrize(
    ("capability", "runs"),
    [((6, 1), False), ((7, 0), False), ((8, 9), True), ((10, 0), False), ((13, 0), True)],
)
def test_a_card_without_kernels_is_passed_over_with_a_word(capability, runs, cards, capsys):
    cards((capability, 16))
    with devices.reserved(job_of("cnn2"), "auto", tell=True) as device:
        assert device.type == ("cuda" if runs else "cpu")
    assert ("no kernels for the card 0" in capsys.readouterr().err) == (not runs)


def test_apples_gpu_is_mentioned(monkeypatch, capsys):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    with devices.reserved(job_of("cnn2"), "auto", tell=True):
        assert "does not use Apple's GPU" in capsys.readouterr().err


def test_jobs_share_cards_by_their_memory(cards):
    cards(((8, 6), 4), ((9, 0), 12))
    job = job_of("cnn2")
    assert devices.capacity([job], "auto") == 1 + 3
    with contextlib.ExitStack() as stack:
        taken = [stack.enter_context(devices.reserved(job, "auto", tell=False)) for _ in range(4)]
    assert [device.index for device in taken] == [0, 1, 1, 1]


def test_running_out_of_memory_is_one_message(cards):
    cards(((9, 0), 12))
    with pytest.raises(SoundsceneError, match="card 0 ran out of memory"):  # noqa: SIM117
        with devices.reserved(job_of("cnn2"), "cuda", tell=False):
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")


def trainer_of(model):
    job = job_of(model)
    torch.manual_seed(0)
    shape, clips = job.architecture, job.fitted
    sequences = Sequences(
        job.bank, clips.rows[:70], shape.frames, 5 * shape.hop // 2, torch.device("cpu")
    )
    return Trainer(Classifier(shape), job.training, sequences, clips.labels, 0, 2)


@pytest.mark.parametrize("model", ["modern_cnn", "vij_cnn"])
def test_the_tuned_step_learns_and_its_check_leaves_no_trace(model):
    """Running the work again stands in for replaying its graph."""
    trainer = trainer_of(model)
    before = {name: value.copy() for name, value in trainer.classifier.weights().items()}
    with mock.patch.object(replay, "record", lambda work: work):
        trainer.tune()
    assert trainer.replayed
    assert all(
        (before[name] == value).all() for name, value in trainer.classifier.weights().items()
    )
    assert all(m.training for m in trainer.classifier.modules() if isinstance(m, nn.Dropout))
    assert trainer.epoch(1) > trainer.epoch(2)


def stale(work):
    """A graph that keeps reading the batch that it was recorded with."""
    work()
    return lambda: None


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (stale, "its (loss|gradient)"),
        (mock.Mock(side_effect=RuntimeError("no capture")), "no capture"),
    ],
)
def test_a_tuned_step_that_fails_its_check_is_not_used(record, cause, capsys):
    trainer = trainer_of("modern_cnn")
    with mock.patch.object(replay, "record", record):
        trainer.tune()
    assert not trainer.replayed
    assert re.search(f"Using the plain float32 step.*{cause}", capsys.readouterr().err)
