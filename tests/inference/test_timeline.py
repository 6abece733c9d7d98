"""Cutting a long recording into scenes."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from projects import save, scene
from soundscene.inference import smoothing, stretches, timeline


def test_timeline_does_not_depend_on_its_chunks(model, monkeypatch):
    walk = np.concatenate([scene("low", 30), np.zeros(48000), scene("high", 20.3)])
    whole = model.timeline(walk, sr=16000)
    monkeypatch.setattr(timeline, "_BATCH", 7)
    for ours, theirs in zip(model.timeline(walk, sr=16000), whole, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)


def test_timeline_memory_does_not_grow_with_the_sound(model, tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "_BATCH", 20)

    def peak(minutes):
        path = save(tmp_path / "long.wav", np.tile(scene("low", 60), minutes))
        tracemalloc.start()
        model.timeline(path)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(10) < peak(5) + 1e6  # five more minutes are 19 MB of samples, 3.6 MB of frames


def lengths(labels):
    return np.diff(np.flatnonzero(np.diff(labels, prepend=-1, append=-1)))


@pytest.mark.parametrize("sureness", [0.51, 0.7, 0.9999])
@pytest.mark.parametrize("smooth", [3, 10, 60])
def test_smooth_is_in_seconds_however_sure_the_model_is(sureness, smooth):
    for seconds in (smooth - 1, smooth):
        second_class = np.repeat([0.01, sureness, 0.01], [100, seconds, 100])
        labels = smoothing.smooth(np.c_[1 - second_class, second_class], smooth)
        assert labels.sum() == (seconds if seconds == smooth else 0)


@given(st.integers(0, 999), st.integers(1, 80), st.integers(0, 12))
def test_no_scene_is_too_short_and_none_that_was_long_enough_is_lost(seed, seconds, smooth):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet([0.5] * 3, seconds).repeat(rng.integers(1, 9, seconds), axis=0)
    likeliest, labels = probabilities.argmax(1), smoothing.smooth(probabilities, smooth)
    assert lengths(labels).min() >= min(smooth, len(labels))
    was_long = lengths(likeliest).repeat(lengths(likeliest)) >= smooth
    np.testing.assert_array_equal(labels[was_long], likeliest[was_long])


def test_a_brief_scene_in_real_sound(model):
    walk = np.concatenate([scene("low", 40), scene("high", 8), scene("low", 40, seed=1)])
    assert [s.label for s in model.timeline(walk, sr=16000, smooth=5)] == ["low", "high", "low"]
    assert [s.label for s in model.timeline(walk, sr=16000, smooth=12)] == ["low"]


@given(st.integers(0, 999), st.integers(1, 40), st.integers(0, 12), st.booleans())
def test_a_stream_is_settled_in_bounded_time_and_no_scene_is_too_short(
    seed, count, smooth, unknown
):
    rng, fed = np.random.default_rng(seed), []

    def judged():
        for seconds in rng.integers(1, 9, count):
            fed.append(seconds)
            yield np.tile(np.r_[rng.dirichlet([0.5] * 3), rng.uniform(0, 0.7)], (seconds, 1))

    columns = []
    for column, _ in smoothing.settle(judged(), smooth, unknown):
        assert sum(fed) - len(columns) <= 2.1 * smooth + 9
        columns.append(column)
    assert len(columns) == sum(fed)
    assert lengths(columns).min() >= min(smooth, len(columns))
    assert unknown or 3 not in columns


@given(st.integers(0, 999), st.lists(st.integers(5, 40), min_size=1, max_size=6))
def test_sound_is_cut_at_every_clear_change_however_early_it_is_asked(seed, durations):
    rng = np.random.default_rng(seed)
    spectra = np.repeat(rng.normal(0, 3, (len(durations), 20)), durations, axis=0)
    seconds = [stretches.Second({}, one + rng.normal(0, 0.3, 20), False) for one in spectra]
    early, late = ([*map(len, stretches.cut(seconds, eager=flag))] for flag in (True, False))
    assert early == late
    assert set(np.cumsum(durations)) <= set(np.cumsum(late))
    assert max(late) <= 21


def test_each_second_is_described_about_once(model, monkeypatch):
    heard = []
    for classifier in model.classifiers.values():

        def counting(clips, judge=classifier.judge):
            heard.append(sum(map(len, clips)) / 50)
            return judge(clips)

        monkeypatch.setattr(classifier, "judge", counting)
    model.timeline(scene("low", 120), sr=16000)
    assert heard == pytest.approx([120, 120], rel=0.15)
