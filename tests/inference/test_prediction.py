"""What a loaded model says of files and arrays."""

import numpy as np
import pytest

import soundscene
from projects import save, scene
from soundscene import SoundsceneError

HIGH, LOW = scene("high", seed=7), scene("low", seed=8)
DITHER = np.random.default_rng(0).integers(-1, 2, 16000).astype(np.int16)


def test_files_and_arrays_agree(model, tmp_path):
    from_file = model.predict(save(tmp_path / "a.wav", scene("high", seed=7), subtype="FLOAT"))
    assert from_file == model.predict(scene("high", seed=7), sr=16000)
    assert from_file == model.predict(scene("high", seed=7).tolist(), sr=16000)
    assert from_file.label == "high"
    assert sum(from_file.probabilities.values()) == pytest.approx(1)


def test_an_array_needs_its_rate(model):
    with pytest.raises(SoundsceneError, match="sr=44100"):
        model.predict(LOW)


@pytest.mark.parametrize("samples", [np.zeros(16000), np.full(16000, 0.3), LOW * 1e-5, DITHER])
def test_no_sound_is_silence(model, samples):
    label, probability, probabilities = model.predict(samples, sr=16000)
    assert (label, probability) == ("silence", 1)
    assert probabilities == pytest.approx(dict.fromkeys(model.labels, 1 / 3))
    assert model.timeline(samples, sr=16000) == [(0, len(samples) / 16000, "silence", 1)]


def test_a_faint_scene_is_not_silence(model):
    assert model.predict(LOW * 1e-4, sr=16000, unknown=False).label == "low"


@pytest.mark.parametrize("length", [1, 10, 800])
def test_a_moment_is_too_short_to_say(model, length):
    for ask in (model.predict, model.timeline, model.embed):
        with pytest.raises(SoundsceneError, match="too short to say"):
            ask(LOW[:length], sr=16000)
    assert model.timeline(LOW[:1600], sr=16000)[-1].end == 0.1


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.9), (1, -1, 1, -1)])
def test_channels_that_cancel_are_heard_as_one_of_them(model, gains):
    assert model.predict(HIGH[:, None] * gains, sr=16000) == model.predict(HIGH, sr=16000)


def test_other_channels_are_averaged(model):
    expected = model.predict((HIGH + LOW) / 2, sr=16000).probabilities
    assert model.predict(np.c_[HIGH, LOW], sr=16000).probabilities == pytest.approx(expected)


def test_a_batch_is_a_list(model, tmp_path):
    batch = np.stack([HIGH, LOW] * 3)
    with pytest.raises(SoundsceneError, match=r"6 clips or 6 channels.*list\(array\)"):
        model.predict(batch, sr=16000)
    assert [answer.label for answer in model.predict(list(batch), sr=16000)] == ["high", "low"] * 3
    mixed = [save(tmp_path / "a.wav", HIGH), LOW]
    assert [answer.label for answer in model.predict(mixed, sr=16000)] == ["high", "low"]
    vectors = model.embed(mixed, sr=16000)
    np.testing.assert_allclose(vectors[1], model.embed(LOW, sr=16000), atol=1e-3)


def test_ultrasound_is_not_dropped_without_a_word(model):
    audible = scene("high", 1, rate=384_000)
    bat = np.sin(2 * np.pi * 60_000 * np.arange(384_000) / 384_000) / 2
    with pytest.warns(UserWarning, match="nothing above 22.05 kHz"):
        assert model.predict(audible, sr=384_000, unknown=False).label in model.labels
    with pytest.warns(UserWarning, match="384 kHz"), pytest.raises(SoundsceneError, match="99%"):
        model.predict(bat + audible / 100, sr=384_000)


def test_a_class_named_silence():
    rng = np.random.default_rng(0)
    quiet = [np.zeros(32000)] * 2 + list(rng.normal(0, 1e-3, (4, 32000)))
    clips = [scene("low", seed=n) for n in range(6)] + quiet
    labels = ["low"] * 6 + ["Silence"] * 6
    model = soundscene.SceneClassifier("modern_texture").fit(clips, labels, sr=16000).model_
    assert model.predict(np.zeros(16000), sr=16000) == ("Silence", 1, {"Silence": 1, "low": 0})
    walk = np.r_[scene("low", 15), rng.normal(0, 1e-3, 15 * 16000), np.zeros(15 * 16000)]
    assert [segment.label for segment in model.timeline(walk, sr=16000)] == ["low", "Silence"]
