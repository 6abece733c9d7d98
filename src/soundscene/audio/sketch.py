"""A sketch of a clip, by which a stretch of its sound can be recognized in another clip.

It is one 32-bit word a frame, after Haitsma and Kalker's audio fingerprint. Each bit says whether
one band grew more than its neighbour did. That survives a gain, a filter, resampling and MP3, and
a cut at any sample. Most bits follow the chance ups and downs of the background, so two
recordings of the same kind of sound still differ in half of them.
"""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

BITS = 32
#: Audio is sketched from its lowest 2 kHz, which every recorder and codec keeps.
RATE = 4000
_WINDOW, _HOP = 128, 32  # samples: 32 and 8 ms
_BAND_EDGES = np.linspace(3, 58, BITS + 2).round().astype(int)  # in bins: 94 to 1,800 Hz
#: Words are about 16 ms apart. Each compares two stretches of about 0.1 s, this many words apart.
_LAG = 6
_STILL = 1e-3  # a change in log energy that is no more than rounding


def _smoothed(frames: np.ndarray, width: int, step: int = 1) -> np.ndarray:
    """Over so long a time, it hardly matters where a cut has put the edges of the frames."""
    if len(frames) < width:
        return frames[:0]
    taper = np.hanning(width + 2)[1:-1].astype(np.float32)
    return sliding_window_view(frames, width, axis=0)[::step] @ taper


def _words(log_energies: np.ndarray) -> np.ndarray:
    """A word of 0 marks a frame where nothing moves."""
    slopes = np.diff(log_energies, axis=1)
    growth = slopes[_LAG:] - slopes[:-_LAG]
    # Frames of few bands fill the word with the bits of later frames.
    repeats = -(-BITS // slopes.shape[1])
    length = max(len(growth) - (repeats - 1) * 2 * _LAG, 0)
    growth = np.hstack([growth[2 * _LAG * n :][:length] for n in range(repeats)])[:, :BITS]
    words = np.packbits(growth > 0, axis=1).view("<u4").ravel()
    moving = (np.abs(growth) > _STILL).sum(axis=1) > 0.75 * BITS
    return np.where(moving, words, 0).astype(np.uint32)


def of_log_mels(frames: np.ndarray) -> np.ndarray:
    return _words(_smoothed(frames[:, : BITS + 1], 2 * _LAG))


class Sketcher:
    """Sketches audio that is fed to it block by block."""

    def __init__(self, rate: int) -> None:
        import soxr

        self._resampler = soxr.ResampleStream(rate, RATE, 1, quality="LQ")
        self._samples: list[np.ndarray] = []

    def feed(self, block: np.ndarray) -> None:
        self._samples.append(self._resampler.resample_chunk(block))

    def finish(self) -> np.ndarray:
        rest = self._resampler.resample_chunk(np.zeros(0, np.float32), last=True)
        samples = np.concatenate([*self._samples, rest])
        if len(samples) < _WINDOW:
            return np.zeros(0, np.uint32)
        frames = sliding_window_view(samples, _WINDOW)[::_HOP]
        window, energies = np.hanning(_WINDOW).astype(np.float32), []
        for start in range(0, len(frames), 4096):
            power = np.abs(scipy.fft.rfft(frames[start : start + 4096] * window)) ** 2
            energies.append(np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1])
        smooth = _smoothed(np.concatenate(energies), 4 * _LAG, step=2)
        return _words(np.log(smooth + np.float32(1e-12)))
