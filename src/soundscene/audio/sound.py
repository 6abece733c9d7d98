"""Sound as a stream of blocks, so that its length does not matter."""

import numbers
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from soundscene.common.errors import SoundsceneError

RATES = range(2_000, 768_001)
BLOCK = 1 << 16  # samples
#: Any sound below the first of these powers (-110 dB) is silence. Below the second (-85 dB, a
#: little above 16-bit dither), only hiss is: a quiet room at a low gain is still a room.
NOTHING, FAINT = 1e-11, 10**-8.5
#: Sound that lasts fewer seconds than this is too short to classify.
SHORTEST = 0.1
#: The mean of n unrelated channels keeps 1/n of their power. Far less means that they cancel.
_CANCELLED = 0.2


class Sound(NamedTuple):
    rate: int
    blocks: Iterable[np.ndarray]  # float32: (sample, channel)
    seconds: float | None  # as the header says, if it does
    doubts: list[str]  # signs that the file may be cut off, complete once the blocks are read


def from_array(samples: np.ndarray, rate: float) -> Sound:
    """Samples as soundfile, librosa or scipy give them."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi" or samples.dtype == np.int64:
        raise SoundsceneError(
            f"audio must be floats, int16 or int32 on one or two axes, not {samples.dtype} of "
            f"shape {samples.shape}. To pass several clips, give a list of arrays"
        )
    if not isinstance(rate, numbers.Real) or not 0 < float(rate) < np.inf:
        raise SoundsceneError(f"sr must be a number of hertz, not {rate!r}")
    if not samples.size:
        raise SoundsceneError("it holds no samples")
    samples = np.atleast_2d(samples)
    rows, columns = samples.shape
    if 2 < rows < columns:
        raise SoundsceneError(
            f"its shape, {samples.shape}, could be {rows} clips or {rows} channels. Pass a batch "
            "of clips as list(array), or one clip's channels as array.T"
        )
    if rows < columns:
        samples = samples.T
    scale = np.float32(-1 / np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1)
    starts = range(0, len(samples), BLOCK)
    blocks = (samples[start : start + BLOCK].astype(np.float32) * scale for start in starts)
    return Sound(round(rate), blocks, len(samples) / rate, [])


def _mixed(block: np.ndarray) -> np.ndarray:
    """The mean of the channels or, where they cancel each other, one of them."""
    channels = block.shape[1]
    if channels == 1:
        return block[:, 0] + 0  # adding turns -0.0 into 0.0, so that equal sound has one digest
    mean = block @ np.full(channels, 1 / channels, np.float32)
    channel_energy = np.vdot(block, block) / channels
    if not mean @ mean < _CANCELLED * channel_energy / channels:
        return mean
    # Taking the first loud channel, not the loudest, keeps to one side from block to block.
    energies = np.square(block).sum(axis=0)
    first_loud = np.argmax(energies >= energies.max() / 2)
    return np.ascontiguousarray(block[:, first_loud])


def mono(sound: Sound) -> Iterator[np.ndarray]:
    """The sound in one channel. Refuses sound that would give no finite features."""
    if sound.rate not in RATES:
        raise SoundsceneError(f"its rate, {sound.rate} Hz, is outside {RATES[0]} to {RATES[-1]}")
    block = None
    for block in sound.blocks:
        with np.errstate(invalid="ignore", over="ignore"):
            samples = _mixed(block)
        if not np.abs(samples).max() < 1e10:
            raise SoundsceneError("it holds samples that are infinite, huge or not a number")
        yield samples
    if block is None:
        raise SoundsceneError("it holds no samples")


def is_silent(samples: np.ndarray) -> bool:
    # The start of nearly any sound has more energy than all of a silence could.
    start = samples[:1024]
    if start.var() * len(start) > FAINT * len(samples):
        return False
    power = samples.var()
    if not NOTHING < power <= FAINT:
        return bool(power <= NOTHING)
    # Neighbouring samples of hiss are unrelated, so their differences have twice its power.
    return bool(np.square(np.diff(samples)).mean() >= power)


def resampled(blocks: Iterable[np.ndarray], rate: float, target: int) -> Iterator[np.ndarray]:
    if rate == target:
        yield from blocks
        return
    import soxr

    stream = soxr.ResampleStream(rate, target, 1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)


def loses_an_octave(rate: float, model_rate: float) -> bool:
    """Whether a recording has room for much sound above all that a model hears."""
    return rate >= 2 * model_rate


def within_hearing(blocks: Iterable[np.ndarray], rate: float, top: float) -> Iterator[np.ndarray]:
    """Pass on mono blocks, and refuse them if nearly all their sound is above ``top`` hertz."""
    warnings.warn(
        f"Recordings at {rate / 1000:g} kHz hold sound up to {rate / 2000:g} kHz, and this model "
        f"hears nothing above {top / 1000:g} kHz.",
        stacklevel=1,
    )
    heard = total = 0.0
    for block in blocks:
        if not is_silent(block):
            excerpt = block[:4096] - block.mean()  # a sample of each block is enough for a share
            power = np.abs(np.fft.rfft(excerpt * np.hanning(len(excerpt)))) ** 2
            heard += power[np.fft.rfftfreq(len(excerpt), 1 / rate) <= top].sum()
            total += power.sum()
        yield block
    if heard < 0.01 * total:
        raise SoundsceneError(
            f"over 99% of its sound lies above {top / 1000:g} kHz, where this model hears nothing"
        )
