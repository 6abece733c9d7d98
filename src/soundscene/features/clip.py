"""One clip's features. The store keeps them under this module's fingerprint."""

import functools
from pathlib import Path

import numpy as np

from soundscene.audio import reading
from soundscene.audio.survey import Survey, read_log_mels
from soundscene.datasets.folders import LOG_MELS
from soundscene.features import frontend
from soundscene.features.settings import Features


@functools.cache
def filterbank(features: Features) -> np.ndarray:
    """The mel filters, (bin, band). A saved model carries them, as librosa is slow to import."""
    import librosa.filters

    return librosa.filters.mel(
        sr=features.rate,
        n_fft=features.fft,
        n_mels=features.bands,
        htk=features.htk,
        norm="slaney" if features.unit_area else None,
    ).T.copy()


def extract(path: Path, features: Features, frame_rate: float) -> tuple[np.ndarray, Survey]:
    """The (frame, value) features of audio, or of log-mels made at ``frame_rate``."""
    survey, ready_made = Survey(), path.suffix.lower() == LOG_MELS
    if ready_made:
        frames = read_log_mels(path)
        survey.look(frames, frame_rate)
    else:
        with reading.opened(path) as sound:
            filters = filterbank(features)
            frames = np.concatenate(
                list(frontend.log_mels(survey.listen(sound), sound.rate, features, filters))
            )
    return frontend.derive(frames, features, ready_made=ready_made), survey
