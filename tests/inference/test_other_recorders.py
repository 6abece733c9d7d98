"""`modern` on other equipment, and on sound that is none of its classes."""

import numpy as np
import pytest
import scipy.signal

import soundscene
from projects import save, scene, sweep
from soundscene.audio import changes
from soundscene.cli import main

RATE = 44100


def fluttering(label, rng):
    """Noise that flutters at its class's rate. Its colour is a shortcut that a recorder spoils."""
    time = np.arange(2 * RATE) / RATE
    noise = scipy.signal.lfilter([1], [1, -0.5 - 0.2 * label], rng.standard_normal(len(time)))
    flutter = 1 + 0.5 * np.sin(
        2 * np.pi * 3 * 2**label * rng.uniform(0.9, 1.1) * time + rng.uniform(0, 6)
    )
    return (0.01 * rng.uniform(0.8, 1.25) * noise * flutter).astype(np.float32)


def fitted(make, classes, model="modern_texture"):
    rng, labels = np.random.default_rng(0), np.arange(20 * classes) % classes
    classifier = soundscene.SceneClassifier(model, max_epochs=20, sr=RATE)
    return classifier.fit([make(label, rng) for label in labels], labels).model_


@pytest.fixture(scope="module")
def flutters():
    return fitted(fluttering, 3)


@pytest.mark.parametrize("change", changes.CHANGES)
def test_classes_survive_a_change_of_recorder(change, flutters):
    rng, labels = np.random.default_rng(1), np.arange(12) % 3
    changed = [changes.CHANGES[change](fluttering(label, rng), RATE, rng) for label in labels]
    answers = flutters.predict([samples for samples, _ in changed], sr=changed[0][1])
    assert np.mean([answer.label for answer in answers] == labels.astype(str)) > 0.9


def test_a_missing_band_is_found_from_the_sound_and_not_the_rate(flutters):
    narrow = scipy.signal.resample_poly(fluttering(0, np.random.default_rng(2)), 80, 441)
    assert flutters.predict(scipy.signal.resample_poly(narrow, 441, 80), sr=RATE).label == "0"


def humming(label, rng):
    hum = 0.01 * np.sin(2 * np.pi * 100 * np.arange(2 * RATE) / RATE + rng.uniform(0, 6))
    return rng.normal(0, 0.02 * rng.uniform(0.7, 1.4), 2 * RATE) + label * hum


def loud_or_quiet(label, rng):
    return rng.normal(0, 0.005 * 4**label * rng.uniform(0.8, 1.25), 2 * RATE)


@pytest.mark.parametrize("make", [humming, loud_or_quiet])
def test_a_steady_hum_and_loudness_are_still_learned(make):
    model, rng = fitted(make, 2, "modern"), np.random.default_rng(1)
    answers = model.predict([make(number % 2, rng) for number in range(20)], sr=RATE)
    assert np.mean([answer.label for answer in answers] == np.array(["0", "1"] * 10)) >= 0.95


def test_foreign_sound_is_unknown_unless_a_class_is_forced(model, model_folder, tmp_path, capsys):
    answer, forced = (model.predict(sweep(3), sr=16000, unknown=flag) for flag in (True, False))
    assert (answer.label, answer.probabilities) == ("unknown", forced.probabilities)
    assert 0.5 < answer.probability <= 1
    assert forced.label in model.labels

    walk = save(tmp_path / "walk.wav", np.r_[scene("low", 20), sweep(20), scene("high", 20)])
    assert [segment.label for segment in model.timeline(walk)] == ["low", "unknown", "high"]
    for options in ([], ["--timeline"]):
        for flag in ([], ["--no-unknown"]):
            path = save(tmp_path / "a.wav", sweep(3))
            main(["predict", str(model_folder), str(path), "--format", "csv", *options, *flag])
            assert (",unknown," in capsys.readouterr().out) == (not flag)


def test_the_estimator_always_gives_a_class():
    clips = [scene(label, seed=n) for n, label in enumerate(["low", "high"] * 4)]
    classifier = soundscene.SceneClassifier("modern_texture", sr=16000).fit(clips, [0, 1] * 4)
    assert classifier.model_.predict(sweep(2), sr=16000).label == "unknown"
    assert classifier.predict([sweep(2)])[0] in (0, 1)
