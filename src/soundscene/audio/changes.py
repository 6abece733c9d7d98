"""The same sound as other equipment would have saved it, for testing a model under stress."""

import functools
import io
from collections.abc import Callable

import numpy as np
import scipy.fft

from soundscene.audio.sound import resampled

#: From mono samples, their rate and a source of chance to new samples and their rate.
Change = Callable[[np.ndarray, int, np.random.Generator], tuple[np.ndarray, int]]

#: How 66 vintage studio microphones colour sound, in dB: at each frequency, the level that one in
#: ten is under, the median, and the level that one in ten is over.
_MICROPHONES = {
    40: (-26, -9, 0),
    85: (-16, -4, 2),
    180: (-7, -1, 1),
    470: (-2, -1, 0),
    1_000: (1, 3, 4),
    2_400: (2, 4, 6),
    4_800: (4, 7, 10),
    7_400: (-3, 1, 6),
    10_800: (-23, -18, -12),
    14_600: (-40, -34, -25),
    18_500: (-37, -28, -23),
}
_ONE_IN_TEN = 1.28  # standard deviations
_RIPPLE_DB, _RIPPLE_POINTS = 2, 60  # so that neighbouring mel bands differ as they do in those
_GAIN_DB, _HISS_DB = 10, -50


def gain(decibels: float, samples: np.ndarray, rate: int, rng: object) -> tuple[np.ndarray, int]:
    """As floats, so nothing clips or is rounded away."""
    return samples * np.float32(10 ** (decibels / 20)), rate


def saved_at(target: int, samples: np.ndarray, rate: int, rng: object) -> tuple[np.ndarray, int]:
    """As a 16-bit file of that rate."""
    target = min(target, rate)
    samples = np.concatenate(list(resampled([samples], rate, target)))
    return np.round(samples * 32768) / 32768, target


def mp3(bit_rate: int, samples: np.ndarray, rate: int, rng: object) -> tuple[np.ndarray, int]:
    import av

    samples = np.concatenate(list(resampled([samples], rate, 44100)))
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.rate, frame.pts = 44100, 0
    encoded = io.BytesIO()
    with av.open(encoded, "w", "mp3") as container:
        stream = container.add_stream("mp3", 44100, layout="mono", bit_rate=bit_rate)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    encoded.seek(0)
    with av.open(encoded, "r", "mp3") as decoded:
        return np.concatenate([frame.to_ndarray()[0] for frame in decoded.decode(audio=0)]), 44100


def microphone(samples: np.ndarray, rate: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """A microphone drawn from the spread of measured ones, with its own gain and hiss."""
    low, median, high = np.array(list(_MICROPHONES.values())).T
    draws = rng.standard_normal(len(median) + 1)
    draws = (draws[1:] + draws[:-1]) / np.sqrt(2)  # neighbouring frequencies go together
    levels = median + draws * np.where(draws > 0, high - median, median - low) / _ONE_IN_TEN

    size = scipy.fft.next_fast_len(len(samples), real=True)
    hertz = scipy.fft.rfftfreq(size, 1 / rate)
    response = np.interp(np.log(hertz + 1), np.log(list(_MICROPHONES)), levels)
    ripple_points = np.linspace(0, np.log1p(22050 / 700), _RIPPLE_POINTS)  # on the mel scale
    ripple = rng.normal(0, _RIPPLE_DB, _RIPPLE_POINTS)
    response += np.interp(np.log1p(hertz / 700), ripple_points, ripple)
    response += rng.uniform(-_GAIN_DB, _GAIN_DB)

    spectrum = scipy.fft.rfft(samples, size) * (10 ** (response / 20)).astype(np.float32)
    samples = scipy.fft.irfft(spectrum, size)[: len(samples)]
    hiss = rng.standard_normal(len(samples), np.float32) * samples.std() * 10 ** (_HISS_DB / 20)
    return samples + hiss, rate


CHANGES: dict[str, Change] = {
    "30 dB quieter": functools.partial(gain, -30),
    "10 dB quieter": functools.partial(gain, -10),
    "24 dB louder": functools.partial(gain, 24),
    "saved at 22 kHz": functools.partial(saved_at, 22050),
    "saved at 16 kHz": functools.partial(saved_at, 16000),
    "saved at 8 kHz": functools.partial(saved_at, 8000),
    "MP3 at 64 kbit/s": functools.partial(mp3, 64000),
    "other microphones (simulated)": microphone,
}
