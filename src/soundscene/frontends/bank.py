"""All the features of a dataset, one clip after another, in memory or mapped from a file."""

import contextlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash

from soundscene.common.errors import SoundsceneError

_FRAMES, _LENGTHS, _DIGESTS, _FRAME_RATE = "frames.f32", "lengths", "digests", "frame_rate"
_NAME_VECTORS = "name_vectors.npy"
_PATIENCE = 90  # seconds; NFS caches what it knows of a folder for up to 60


@dataclass
class Bank:
    frames: np.ndarray  # frame, value
    lengths: np.ndarray  # of each clip, in frames
    digests: np.ndarray  # of each clip's frames: 16 bytes a row
    frame_rate: float
    name_vectors: np.ndarray | None = None  # class, value: if the front end knows words
    folder: Path | None = None  # where it is mapped from

    def __post_init__(self) -> None:
        self.starts = np.cumsum(self.lengths) - self.lengths

    @classmethod
    def of(
        cls, clips: Iterable[np.ndarray], frame_rate: float, name_vectors: np.ndarray | None = None
    ) -> Self:
        """A bank in memory, of (frame, value) clips."""
        clips = [np.ascontiguousarray(clip, np.float32) for clip in clips]
        lengths = np.array([len(clip) for clip in clips])
        digests = np.array([*map(_digest, clips)])
        return cls(np.concatenate(clips), lengths, digests, frame_rate, name_vectors)

    @classmethod
    def write(
        cls,
        clips: Iterable[np.ndarray],
        frame_rate: float,
        folder: Path,
        name_vectors: np.ndarray | None = None,
    ) -> Self:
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
        if name_vectors is not None:
            np.save(folder / _NAME_VECTORS, name_vectors)
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        lengths, digests, frame_rate = (
            np.load(folder / f"{name}.npy") for name in (_LENGTHS, _DIGESTS, _FRAME_RATE)
        )
        frames = np.memmap(folder / _FRAMES, np.float32, "r").reshape(lengths.sum(), -1)
        names = np.load(folder / _NAME_VECTORS) if (folder / _NAME_VECTORS).exists() else None
        return cls(np.asarray(frames), lengths, digests, float(frame_rate), names, folder.resolve())

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A mapped bank travels to a worker as its path, so that all jobs share one copy."""
        if not self.folder:
            return super().__reduce_ex__(protocol)
        return _once_visible, (self.folder, self.digest(range(len(self.lengths))))

    def clip(self, number: int) -> np.ndarray:
        return self.frames[self.starts[number] :][: self.lengths[number]]

    def digest(self, clips: Iterable[int]) -> str:
        """A short name for the content of these clips, in this order, and of the names."""
        names = b"" if self.name_vectors is None else self.name_vectors.tobytes()
        return xxhash.xxh3_128_hexdigest(self.digests[list(clips)].tobytes() + names)


def _once_visible(folder: Path, digest: str) -> Bank:
    """On a network file system, another machine may for a while see no bank, or an earlier one."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError, EOFError):
            bank = Bank.open(folder)
            if bank.digest(range(len(bank.lengths))) == digest:
                return bank
        time.sleep(0.5)
    raise SoundsceneError(f"A worker cannot see this run's features in {folder}. Is it shared?")


def _digest(clip: np.ndarray) -> np.ndarray:
    return np.frombuffer(xxhash.xxh3_128_digest(clip.data), np.uint8)
