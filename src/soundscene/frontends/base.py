"""What every front end offers to training, prediction and export."""

import abc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from soundscene.audio import ranges
from soundscene.audio.sound import Sound
from soundscene.audio.survey import Survey
from soundscene.common import threads
from soundscene.common.errors import SoundsceneError
from soundscene.common.schema import Count, Positive, Settings
from soundscene.frontends.features import Features

#: A file, or an array of what such a file would hold, or sound that is open already.
Recording = str | os.PathLike[str] | np.ndarray | Sound
Answer = TypeVar("Answer")
#: A numpy array or, during export, a torch tensor. The argument ``xp`` is then its module.
Array = Any


class Signal(NamedTuple):
    """An open recording."""

    rate: float  # values a second
    blocks: Iterator[np.ndarray]  # of mono samples, or of ready-made frames
    seconds: float | None = None  # as the header says, if it does


class FrontEndSettings(Settings):
    """All that is needed to build a front end."""

    takes: Literal["audio", "log_mels"]
    features: Features
    bands: Count
    frame_rate: Positive


class FrontEnd(abc.ABC):
    """Turns a recording into log-mels as a stream, and a clip's log-mels into a model's input."""

    #: What the scores should say about the input, if it is not the usual audio.
    caveat: str | None = None
    #: A level of 10 dB in the log-mels' unit, where that is known.
    ten_decibels: float | None = None
    #: The rate of the waveform that it reads, if it reads one.
    sample_rate: int | None = None
    #: How many frames of log-mels `finish` turns into one.
    pooling = 1

    def __init__(self, settings: FrontEndSettings) -> None:
        self.settings = settings

    @property
    def frame_rate(self) -> float:
        """Of the log-mels."""
        return self.settings.frame_rate

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """What a saved model must carry, besides the settings."""
        return {}

    def get_ready(self) -> None:  # noqa: B027
        """Fetch whatever it needs, so that a failure is told once and not for every file."""

    def name_vectors(self, names: Sequence[str]) -> np.ndarray | None:
        """(name, value): where sound of each name would lie, if the front end knows words."""
        return None

    @abc.abstractmethod
    def opened(
        self, recording: Recording, sr: float | None, survey: Survey | None = None
    ) -> AbstractContextManager[Signal]:
        """Open a recording, or refuse one of the wrong kind. Reading it fills in ``survey``."""

    @abc.abstractmethod
    def is_silent(self, block: np.ndarray) -> bool:
        """Whether a block of a signal holds no sound."""

    @abc.abstractmethod
    def log_mels(self, signal: Signal) -> Iterator[np.ndarray]:
        """Blocks of (frame, band)."""

    def log_mels_of_tensor(self, waveform: Array) -> Array:
        """`log_mels` of a whole waveform, in torch operations that every ONNX runtime has."""
        raise NotImplementedError

    def finish(self, log_mels: Array, xp: ModuleType = np) -> Array:
        """One clip's log-mels as the model reads them."""
        return log_mels

    def finish_each(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self.finish(log_mels) for log_mels in clips]

    def part_of(self, signal: Signal, blocks: Iterator[np.ndarray]) -> Recording:
        """Some of a signal's blocks, as a recording of their own."""
        if self.settings.takes == "log_mels":
            return np.concatenate(list(blocks)).T
        return Sound(round(signal.rate), (block[:, None] for block in blocks), None, [])

    def each_range(
        self, function: Callable[[Recording], Answer], path: Path, wanted: Sequence[ranges.Range]
    ) -> list[Answer | SoundsceneError]:
        """What ``function`` says of each range of a file, or its refusal. It is decoded once."""
        if list(wanted) == [ranges.WHOLE]:
            return [threads.attempt(function, path)]
        answers: list[Answer | SoundsceneError] = []
        try:
            with self.opened(path, None) as signal:
                cutter = ranges.Cutter(signal.blocks, signal.rate)

                def answer(stretch: ranges.Range) -> Answer:
                    return function(self.part_of(signal, cutter.take(stretch)))

                for stretch in wanted:
                    answers.append(threads.attempt(answer, stretch))
        except SoundsceneError as error:
            answers += [error] * (len(wanted) - len(answers))
        return answers

    def survey(self, recording: Recording) -> Survey:
        """Read a clip through, only to see what it is like."""
        survey = Survey()
        with self.opened(recording, None, survey) as signal:
            for _ in signal.blocks:
                pass
        return survey

    def extract(self, recording: Recording, sr: float | None = None) -> tuple[np.ndarray, Survey]:
        """The (frame, value) features of a training clip, and its survey."""
        survey = Survey()
        with self.opened(recording, sr, survey) as signal:
            log_mels = np.concatenate(list(self.log_mels(signal)))
        return np.ascontiguousarray(self.finish(log_mels)), survey


class Derived(FrontEnd):
    """Takes another front end's log-mels, and differs only in how it finishes them."""

    def __init__(self, source: FrontEnd) -> None:
        super().__init__(source.settings)
        self.source, self.sample_rate = source, source.sample_rate

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return self.source.arrays

    def opened(
        self, recording: Recording, sr: float | None, survey: Survey | None = None
    ) -> AbstractContextManager[Signal]:
        return self.source.opened(recording, sr, survey)

    def is_silent(self, block: np.ndarray) -> bool:
        return self.source.is_silent(block)

    def log_mels(self, signal: Signal) -> Iterator[np.ndarray]:
        return self.source.log_mels(signal)

    def log_mels_of_tensor(self, waveform: Array) -> Array:
        return self.source.log_mels_of_tensor(waveform)
