"""Running a saved model's front ends over a file or an array."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from soundscene.audio import sound
from soundscene.audio.survey import Survey
from soundscene.common.errors import SoundsceneError
from soundscene.frontends.base import FrontEnd, Recording, Signal


class Streams(NamedTuple):
    """One open recording. Reading its streams in step keeps memory flat."""

    signal: Signal
    log_mels: dict[str, Iterator[np.ndarray]]  # blocks of frames, for each front end


class Clip(NamedTuple):
    """One whole recording."""

    log_mels: dict[str, np.ndarray]  # for each front end
    is_silent: bool


def is_batch(value: Any) -> bool:
    """A list of files or arrays is a batch. A list of numbers, or of their lists, is one clip."""
    is_list = isinstance(value, list | tuple)
    return is_list and all(isinstance(item, str | os.PathLike | np.ndarray) for item in value)


def as_recording(value: Any) -> Recording:
    if isinstance(value, str | os.PathLike | sound.Sound):
        return value
    try:
        return np.asarray(value)
    except ValueError:
        raise SoundsceneError("A recording must be a file, or an array of samples.") from None


def _long_enough(signal: Signal) -> Iterator[np.ndarray]:
    count = 0
    for block in signal.blocks:
        count += len(block)
        yield block
    if count < round(sound.SHORTEST * signal.rate):
        raise SoundsceneError(
            f"it is too short to say: {count / signal.rate:.2g} s, where {sound.SHORTEST} s is "
            "the least"
        )


def opener(front_ends: Mapping[str, FrontEnd]) -> FrontEnd:
    """All of a model's front ends take the same kind of input, so any of them can open it."""
    return max(front_ends.values(), key=lambda front_end: front_end.sample_rate or 0)


@contextlib.contextmanager
def streaming(
    recording: Recording,
    sr: float | None,
    front_ends: Mapping[str, FrontEnd],
    survey: Survey | None = None,
) -> Iterator[Streams]:
    """Open a recording. A refusal, also one while it is read, names the file."""
    recording = as_recording(recording)
    widest = opener(front_ends)
    try:
        with widest.opened(recording, sr, survey) as signal:
            blocks = _long_enough(signal)
            if widest.sample_rate and sound.loses_an_octave(signal.rate, widest.sample_rate):
                blocks = sound.within_hearing(blocks, signal.rate, widest.sample_rate / 2)
            own, *copies = itertools.tee(blocks, 1 + len(front_ends))
            log_mels = {
                name: front_end.log_mels(Signal(signal.rate, copy))
                for (name, front_end), copy in zip(front_ends.items(), copies, strict=True)
            }
            yield Streams(Signal(signal.rate, own), log_mels)
    except SoundsceneError as error:
        if isinstance(recording, sound.Sound):
            raise  # whoever opened it knows its name
        name = "the array" if isinstance(recording, np.ndarray) else os.fspath(recording)
        raise SoundsceneError(f"{name}: {error}") from None


def read(
    recording: Recording,
    sr: float | None,
    front_ends: Mapping[str, FrontEnd],
    survey: Survey | None = None,
) -> Clip:
    is_silent, first = True, next(iter(front_ends.values()))
    parts: dict[str, list[np.ndarray]] = {name: [] for name in front_ends}
    with streaming(recording, sr, front_ends, survey) as streams:
        in_step = itertools.zip_longest(streams.signal.blocks, *streams.log_mels.values())
        for block, *log_mels in in_step:
            if is_silent and block is not None:
                is_silent = first.is_silent(block)
            for kept, frames in zip(parts.values(), log_mels, strict=True):
                if frames is not None:
                    kept.append(frames)
    return Clip({name: np.concatenate(blocks) for name, blocks in parts.items()}, is_silent)
