"""What one clip is like, noted while it is decoded."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np
import xxhash

from soundscene.audio import reading
from soundscene.errors import SoundsceneError

MOST_HOURS = 6
#: Sound below this mean power is silence. It is -85 dB, a little above 16-bit dither.
SILENCE = 10**-8.5


@dataclass
class Survey:
    seconds: float = 0
    rate: int = 0  # 0 for ready-made log-mels
    bands: int = 0  # 0 for audio
    silent: bool = True
    clipped: bool = False
    sound: str = ""  # a digest of the samples, so the same in any lossless container

    def as_dict(self) -> dict[str, object]:
        return asdict(self)

    def _count(self, seconds: float) -> None:
        if seconds > MOST_HOURS * 3600:
            raise SoundsceneError(f"it is longer than {MOST_HOURS} hours, the limit for training")
        self.seconds = seconds

    def listen(self, sound: reading.Sound) -> Iterator[np.ndarray]:
        """Pass on the sound's mono blocks. The survey is complete when they are used up."""
        self._count(sound.seconds or 0)
        hasher, samples, full = xxhash.xxh3_128(), 0, 0

        def counting_peaks(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            nonlocal full
            for block in blocks:
                if max(block.max(), -block.min()) > 0.99:
                    full += int((np.abs(block) > 0.99).any(axis=1).sum())
                yield block

        for block in reading.mono(sound._replace(blocks=counting_peaks(sound.blocks))):
            hasher.update(block.data)
            samples += len(block)
            self._count(samples / sound.rate)
            self.silent = self.silent and bool(block.var() < SILENCE)
            yield block
        self.rate, self.sound = sound.rate, hasher.hexdigest()
        self.clipped = bool(full > samples / 1000)

    def look(self, frames: np.ndarray, frame_rate: float) -> None:
        """Survey ready-made log-mels."""
        self._count(len(frames) / frame_rate)
        self.bands, self.silent = frames.shape[1], bool(np.ptp(frames) == 0)
        self.sound = xxhash.xxh3_128_hexdigest(frames.data)


def as_frames(log_mels: np.ndarray) -> np.ndarray:
    """Check ready-made log-mels (band, frame), and turn them into float32 (frame, band)."""
    if log_mels.ndim != 2 or log_mels.dtype.kind != "f" or not 8 <= len(log_mels) <= 512:
        raise SoundsceneError(
            f"log-mels must be floats, 8 to 512 bands by any number of frames, not "
            f"{log_mels.dtype} of shape {log_mels.shape}"
        )
    if not log_mels.size or not np.abs(log_mels).max() < 1e6:
        raise SoundsceneError("it is empty, or holds values that are infinite or not a number")
    return np.ascontiguousarray(log_mels.T, np.float32)


def read_log_mels(path: Path) -> np.ndarray:
    """The frames of a ``.npy`` file, which is never unpickled."""
    try:
        stored = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError, TokenError) as error:
        raise SoundsceneError(f"it is not a whole .npy array of numbers ({error})") from None
    return as_frames(stored)
