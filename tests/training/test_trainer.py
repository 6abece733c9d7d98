import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from soundscene import SoundsceneError
from soundscene.data.splits import Split
from soundscene.frontends.bank import Bank
from soundscene.models.classifier import Classifier
from soundscene.models.recipe import Architecture, Training
from soundscene.training import normalization
from soundscene.training.convergence import converged_epoch, converged_epochs
from soundscene.training.jobs import JobName, Result
from soundscene.training.sequences import Sequences
from soundscene.training.trainer import Trainer
from soundscene.training.workers import thread_counts

CPU = torch.device("cpu")


def bank_of(clips):
    return Bank.of(clips, 50)


def trainer(length=6, **changes):
    torch.manual_seed(0)
    network = {"kind": "mlp", "hidden": [8], "dropout": 0.2, "batch_norm": True}
    architecture = Architecture(
        network=network, bands=3, frames=4, hop=4, classes=2, decision="mean"
    )
    training = {"optimizer": "adam", "rate": 0.01, "batch": 4, "time_shift": True, "epochs": 6}
    bank = bank_of(np.random.default_rng(0).normal(size=(3, 12, 3)))  # nine sequences: 4 + 4 + 1
    sequences = Sequences(bank, [0, 1, 2], 4, 4, CPU)
    return Trainer(
        Classifier(architecture),
        Training(**training | changes),
        sequences,
        np.array([0, 1, 1]),
        0,
        length,
    )


@given(st.lists(st.integers(10, 40), min_size=1, max_size=5), st.integers(1, 12), st.integers(0, 9))
def test_shifted_sequences_abut_within_their_clip(lengths, frames, seed):
    bank = bank_of([100 * n + np.arange(length)[:, None] for n, length in enumerate(lengths)])
    sequences = Sequences(bank, range(len(lengths)), frames, frames, CPU)
    sequences.shift(np.random.default_rng(seed))
    cut = sequences.read(torch.arange(len(sequences)))[..., 0].numpy()
    for number, length in enumerate(lengths):
        own = cut[sequences.clips == number].ravel() - 100 * number
        assert len(own) == max(length // frames, 1) * frames  # the shift loses no sequence
        np.testing.assert_array_equal(own, (own[0] + np.arange(len(own))) % length)


def test_each_epoch_has_a_new_shift_and_order():
    learner, batches = trainer(batch=100), []
    learner.classifier.network.register_forward_pre_hook(
        lambda _, inputs: batches.append(inputs[0])
    )
    learner.epoch(1)
    learner.epoch(2)
    first, second = (set(batch[:, 0, 0].tolist()) for batch in batches)
    assert first != second
    assert torch.equal(batches[0].flatten().sort()[0], batches[1].flatten().sort()[0])


def test_adam_is_that_of_keras():
    learner = trainer()
    weight = learner.classifier.network.layers[-1].bias
    weight.register_hook(lambda grad: grad * 1e-7)  # so small that epsilon matters
    expected, first, second = weight.detach().double().clone(), 0, 0
    for t in range(1, 6):
        learner.step(torch.arange(9), t)
        first = 0.9 * first + 0.1 * weight.grad.double()
        second = 0.999 * second + 0.001 * weight.grad.double() ** 2
        expected -= 0.01 * math.sqrt(1 - 0.999**t) / (1 - 0.9**t) * first / (second.sqrt() + 1e-8)
    np.testing.assert_allclose(weight.detach(), expected, rtol=1e-4)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"optimizer": "rmsprop"},
        {"optimizer": "adamw", "one_cycle": True, "mixup": 0.4, "recolour": 0.5},
    ],
)
def test_a_resumed_training_equals_an_unbroken_one(changes, tmp_path):
    def crash(done, total):
        if done == 3:
            raise KeyboardInterrupt

    (unbroken := trainer(**changes)).run(tmp_path / "a.pt")
    with pytest.raises(KeyboardInterrupt):
        trainer(**changes).run(tmp_path / "b.pt", crash)
    reported = []
    (resumed := trainer(**changes)).run(tmp_path / "b.pt", lambda done, _: reported.append(done))
    assert reported == [4, 5, 6]
    torch.testing.assert_close(
        resumed.classifier.state_dict(), unbroken.classifier.state_dict(), rtol=0, atol=0
    )


def test_nonfull_keeps_the_best_and_stops_out_of_patience():
    rule = {"epochs": None, "validation": {"every": 5, "patience": 20, "most_epochs": 500}}
    scores = iter([50, 70, 60, 70, 65, 69])
    history = (learner := trainer(500, **rule)).run(measure=lambda: {"validation": next(scores)})
    assert (history.best["epoch"], len(history.curve)) == (10, 30)
    (short := trainer(10)).run()
    torch.testing.assert_close(learner.classifier.state_dict(), short.classifier.state_dict())


def test_the_last_epoch_is_always_validated():
    rule = {"epochs": None, "validation": {"every": 5, "patience": 20, "most_epochs": 500}}
    curve = trainer(7, **rule).run(measure=lambda: {"validation": 1}).curve
    assert [point["epoch"] for point in curve if "validation" in point] == [5, 7]


def test_a_diverging_loss_stops(tmp_path):
    with pytest.raises(SoundsceneError, match="diverged in epoch 1"):
        trainer(rate=1e20).run(tmp_path / "a.pt")


def test_normalization_sees_only_the_clips_trained_on():
    clips = [np.random.default_rng(n).normal(n, 1 + n, (20 + n, 2)) for n in range(4)]
    split = Split(train=[0, 1, 2], validation=[2], test=[3])
    scales = normalization.statistics(bank_of(clips), {"fold1": split})["fold1"]
    for phase, seen in (("nonfull", clips[:2]), ("full", clips[:3])):
        np.testing.assert_allclose(scales[phase]["mean"], np.concatenate(seen).mean(0), rtol=1e-5)
        np.testing.assert_allclose(scales[phase]["std"], np.concatenate(seen).std(0), rtol=1e-5)


def test_a_very_long_clip_counts_as_a_few_and_is_heard_all_over():
    bank = bank_of([np.zeros((100, 1))] * 3 + [1 + np.arange(100_000)[:, None] / 1e5])
    scales = normalization.statistics(bank, {"final": Split([0, 1, 2, 3], [], [])})
    assert scales["final"]["full"]["mean"] == pytest.approx([1.5 * 4 / 7], abs=1e-3)

    sequences, rng, heard = Sequences(bank, range(4), 50, 50, CPU), np.random.default_rng(0), []
    assert np.bincount(sequences.clips).tolist() == [2, 2, 2, 8]
    for _ in range(2):
        sequences.shift(rng, every_clip=False)
        heard.append(sequences.read(torch.arange(6, 14))[:, 0, 0])
    assert heard[0].max() - heard[0].min() > 0.8
    assert not set(heard[0].tolist()) & set(heard[1].tolist())


EPOCHS = np.arange(5, 405, 5)


def curve(validation, training):
    points = zip(
        EPOCHS, np.broadcast_to(validation, 80), np.broadcast_to(training, 80), strict=True
    )
    return [{"epoch": e, "validation": v, "training": t} for e, v, t in points]


def test_converged_epoch_holds_on_noisy_curves():
    rising = 80 * np.minimum(EPOCHS / 100, 1)
    noises = np.random.default_rng(0).normal(0, 3, (200, 80))
    found = [converged_epoch(curve(rising + noise, 100)) for noise in noises]
    assert min(found) >= 100
    assert np.percentile(found, 90) <= 160


def test_one_lucky_check_is_not_convergence():
    rising = 80 * np.minimum(EPOCHS / 100, 1)
    assert converged_epoch(curve(np.where(EPOCHS == 20, 95, rising), 100)) == 115


def test_validation_that_is_perfect_at_once_does_not_undertrain():
    assert converged_epoch(curve(100, 100)) == 25
    assert converged_epoch(curve(100, np.minimum(40 + EPOCHS, 100))) == 75


def test_converged_epoch_of_a_real_curve_rests_on_no_one_check():
    # cnn2 on fold 1 of TUT 2016. It steps up near epoch 50.
    validation = [69.5, 72.5, 70.6, 68.0, 73.4, 67.7, 72.9, 74.3, 66.9, 79.2]
    validation += [75.2, 72.6, 71.1, 75.0, 74.0, 74.5, 72.5, 74.9, 73.6, 75.5]
    checks = curve(np.resize(validation, 80), 100)[:20]
    assert converged_epoch(checks) == 55
    assert {converged_epoch(checks[:n] + checks[n + 1 :]) for n in range(20)} <= {50, 55, 60}


def test_converged_epoch_of_a_capped_run():
    assert converged_epoch([{"epoch": 1}, {"epoch": 2, "validation": 50, "training": 50}]) == 2


@pytest.mark.parametrize(
    ("checks", "cut_short", "epoch"), [(17, True, 85), (17, False, 25), (20, True, 25)]
)
def test_a_curve_that_was_cut_too_short_to_read_gives_its_cap(checks, cut_short, epoch):
    points = [{"epoch": n} for n in range(1, 5 * checks + 1)]
    for point in points[4::5]:
        point |= {"validation": 70, "training": 100}
    result = Result(JobName("m", "fold1", 0), {"curve": points, "cut_short": cut_short}, {}, [], [])
    assert converged_epochs([result]) == {"m": {"fold1": epoch}}


def test_jobs_share_the_cores():
    assert thread_counts(1, 8) == [8]
    assert thread_counts(4, 2) == [1, 1, 1, 1]
    assert thread_counts(5, 2) == [1, 1, 1, 1, 2]
    assert thread_counts(3, 8) == [2, 2, 2]
