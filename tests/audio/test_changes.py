import numpy as np
import pytest
import scipy.signal

from soundscene.audio import changes

NOISE = np.random.default_rng(0).normal(0, 0.01, 44100).astype(np.float32)


def decibels(change, hertz, seed=0):
    """How much the change raises white noise around a frequency."""
    levels = []
    for samples, rate in (
        changes.CHANGES[change](NOISE, 44100, np.random.default_rng(seed)),
        (NOISE, 44100),
    ):
        frequencies, power = scipy.signal.welch(samples, rate, nperseg=2048)
        levels.append(power[abs(frequencies / hertz - 1) < 0.05].sum() * rate + 1e-30)
    return 10 * np.log10(levels[0] / levels[1])


@pytest.mark.parametrize(
    ("change", "hertz", "low", "high"),
    [
        ("30 dB quieter", 1000, -30.1, -29.9),
        ("saved at 16 kHz", 6000, -1, 1),
        ("saved at 16 kHz", 10000, -np.inf, -60),
        ("MP3 at 64 kbit/s", 3000, -2, 1),
        ("MP3 at 64 kbit/s", 21000, -np.inf, -20),
    ],
)
def test_each_change_does_what_it_says(change, hertz, low, high):
    assert low < decibels(change, hertz) < high


def test_microphones_have_the_measured_median():
    def tilt(seed):
        name = "other microphones (simulated)"
        return decibels(name, 4800, seed) - decibels(name, 10800, seed)

    assert np.median([tilt(seed) for seed in range(30)]) == pytest.approx(25, abs=3)
