"""Log-mels that were made elsewhere, taken as they are."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from soundscene.audio import formats, log_mel_files
from soundscene.audio.survey import Survey
from soundscene.common.errors import SoundsceneError
from soundscene.frontends.base import FrontEnd, FrontEndSettings, Recording, Signal


class ReadyMade(FrontEnd):
    def __init__(self, settings: FrontEndSettings) -> None:
        super().__init__(settings)
        self.caveat = f"ready-made log-mels, {settings.bands} bands"

    @contextlib.contextmanager
    def opened(
        self, recording: Recording, sr: float | None, survey: Survey | None = None
    ) -> Iterator[Signal]:
        bands = self.settings.bands
        if isinstance(recording, str | os.PathLike) and formats.holds_log_mels(recording):
            frames = log_mel_files.as_frames(log_mel_files.mapped(Path(recording)))
        elif isinstance(recording, np.ndarray) and recording.ndim == 2 and sr is None:
            frames = log_mel_files.as_frames(recording)
        else:
            raise SoundsceneError(
                "this model takes ready-made log-mels and does not know how they were made, so "
                f"it cannot take audio. Give it a .npy array of {bands} bands by frames"
            )
        if frames.shape[1] != bands:
            raise SoundsceneError(f"it has {frames.shape[1]} bands; the model takes {bands}")
        if survey:
            survey.of_log_mels(frames, self.frame_rate)
        yield Signal(self.frame_rate, iter([frames]), len(frames) / self.frame_rate)

    def is_silent(self, block: np.ndarray) -> bool:
        return bool(np.ptp(block) == 0)

    def log_mels(self, signal: Signal) -> Iterator[np.ndarray]:
        return signal.blocks
