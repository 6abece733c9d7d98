"""All the features of a dataset, one clip after another, in memory or mapped from a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash

_FRAMES, _LENGTHS, _DIGESTS, _FRAME_RATE = "frames.f32", "lengths", "digests", "frame_rate"


@dataclass
class Bank:
    frames: np.ndarray  # frame, value
    lengths: np.ndarray  # of each clip, in frames
    digests: np.ndarray  # of each clip's frames: 16 bytes a row
    frame_rate: float
    folder: Path | None = None  # where it is mapped from

    def __post_init__(self) -> None:
        self.starts = np.cumsum(self.lengths) - self.lengths

    @classmethod
    def of(cls, clips: Iterable[np.ndarray], frame_rate: float) -> Self:
        """A bank in memory, of (frame, value) clips."""
        clips = [np.ascontiguousarray(clip, np.float32) for clip in clips]
        lengths = np.array([len(clip) for clip in clips])
        return cls(np.concatenate(clips), lengths, np.array([*map(_digest, clips)]), frame_rate)

    @classmethod
    def write(cls, clips: Iterable[np.ndarray], frame_rate: float, folder: Path) -> Self:
        """A bank in ``folder``, which may be larger than memory."""
        folder.mkdir(parents=True, exist_ok=True)
        lengths, digests = [], []
        with (folder / _FRAMES).open("wb") as file:
            for clip in clips:
                file.write(clip.data)
                lengths.append(len(clip))
                digests.append(_digest(clip))
        np.save(folder / _LENGTHS, np.array(lengths, np.int64))
        np.save(folder / _DIGESTS, np.array(digests))
        np.save(folder / _FRAME_RATE, frame_rate)
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        lengths, digests, frame_rate = (
            np.load(folder / f"{name}.npy") for name in (_LENGTHS, _DIGESTS, _FRAME_RATE)
        )
        frames = np.memmap(folder / _FRAMES, np.float32, "r").reshape(lengths.sum(), -1)
        return cls(np.asarray(frames), lengths, digests, float(frame_rate), folder.resolve())

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A mapped bank travels to a worker as its path, so that all jobs share one copy."""
        return (type(self).open, (self.folder,)) if self.folder else super().__reduce_ex__(protocol)

    def clip(self, number: int) -> np.ndarray:
        return self.frames[self.starts[number] :][: self.lengths[number]]

    def digest(self, clips: Iterable[int]) -> str:
        """A short name for the content of these clips, in this order."""
        return xxhash.xxh3_128_hexdigest(self.digests[list(clips)].tobytes())


def _digest(clip: np.ndarray) -> np.ndarray:
    return np.frombuffer(xxhash.xxh3_128_digest(clip.data), np.uint8)
