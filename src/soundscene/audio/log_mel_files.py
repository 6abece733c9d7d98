"""Log-mels that were made elsewhere, and stand in for a recording."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from soundscene.common.errors import SoundsceneError


def mapped(path: Path) -> np.ndarray:
    """The array of a ``.npy`` file, which is never unpickled."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError, TokenError) as error:
        raise SoundsceneError(f"it is not a whole .npy array of numbers ({error})") from None


def as_frames(log_mels: np.ndarray) -> np.ndarray:
    """Check log-mels (band, frame), and turn them into float32 (frame, band)."""
    if log_mels.ndim != 2 or log_mels.dtype.kind != "f" or not 8 <= len(log_mels) <= 512:
        raise SoundsceneError(
            f"log-mels must be floats, 8 to 512 bands by any number of frames, not "
            f"{log_mels.dtype} of shape {log_mels.shape}"
        )
    if not log_mels.size or not np.abs(log_mels).max() < 1e6:
        raise SoundsceneError("it is empty, or holds values that are infinite or not a number")
    return np.ascontiguousarray(log_mels.T, np.float32)
