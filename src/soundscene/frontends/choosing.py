"""Which front end serves some recordings."""

import os
import statistics
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from soundscene.audio import formats, log_mel_files
from soundscene.common.errors import SoundsceneError
from soundscene.frontends.base import FrontEnd, FrontEndSettings, Recording
from soundscene.frontends.features import Features
from soundscene.frontends.log_mels import LogMels
from soundscene.frontends.mfccs import Mfccs
from soundscene.frontends.pretrained.clap import Clap
from soundscene.frontends.ready_made import ReadyMade

_SAMPLE = 25  # recordings that decide what kind the rest must be


def build(settings: FrontEndSettings, **arrays: np.ndarray) -> FrontEnd:
    """``arrays`` are those that a saved model carries."""
    front_end = LogMels(settings, **arrays) if settings.takes == "audio" else ReadyMade(settings)
    cepstrum, encoder = settings.features.mfcc, settings.features.encoder
    if encoder and settings.takes != "audio":
        raise SoundsceneError(
            "A pretrained encoder needs audio. It knows only its own kind of log-mels, and "
            "ready-made ones cannot be converted to those. Use the model modern."
        )
    if encoder:
        return Clap(front_end, encoder)
    return Mfccs(front_end, cepstrum) if cepstrum else front_end


def for_audio(features: Features) -> FrontEnd:
    return build(
        FrontEndSettings(
            takes="audio", features=features, bands=features.bands, frame_rate=features.frame_rate
        )
    )


def _bands(recording: Recording, sr: float | None) -> int:
    """How many bands a recording of log-mels has. Audio has none."""
    if isinstance(recording, np.ndarray):
        return 0 if sr or recording.ndim != 2 else log_mel_files.as_frames(recording).shape[1]
    if isinstance(recording, str | os.PathLike) and formats.holds_log_mels(recording):
        return log_mel_files.as_frames(log_mel_files.mapped(Path(recording))).shape[1]
    return 0


def choose(
    features: Features, recordings: Sequence[Recording], frame_rate: float, sr: float | None = None
) -> FrontEnd:
    """The front end for what most recordings are: audio, or log-mels made at ``frame_rate``."""
    kinds, refusal = [], None
    for recording in recordings[:: len(recordings) // _SAMPLE + 1]:
        try:
            kinds.append(_bands(recording, sr))
        except SoundsceneError as error:
            name = "The first array" if isinstance(recording, np.ndarray) else recording
            refusal = refusal or SoundsceneError(f"{name}: {error}")
    if refusal and not kinds:
        raise refusal
    if not (bands := statistics.mode(kinds)):
        return for_audio(features)
    return build(
        FrontEndSettings(takes="log_mels", features=features, bands=bands, frame_rate=frame_rate)
    )
