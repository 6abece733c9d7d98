"""What every front end offers to training, prediction and export."""

import abc
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np

from soundscene.audio.survey import Survey
from soundscene.common.schema import Count, Positive, Settings
from soundscene.frontends.features import Features

#: A file, or an array of what such a file would hold.
Recording = str | os.PathLike[str] | np.ndarray
#: A numpy array or, during export, a torch tensor. The argument ``xp`` is then its module.
Array = Any


class Signal(NamedTuple):
    """An open recording."""

    rate: float  # values a second
    blocks: Iterator[np.ndarray]  # of mono samples, or of ready-made frames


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
