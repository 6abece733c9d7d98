"""All the features of a dataset in one file, which every training job maps and none copies."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from soundscene import files

FRAMES, LENGTHS, ABOUT, FILTERBANK = "frames.f32", "lengths.npy", "about.json", "filterbank.npy"


@dataclass(frozen=True)
class Bank:
    frames: np.ndarray  # frame, value: the clips one after another
    lengths: np.ndarray  # of each clip, in frames
    starts: np.ndarray
    frame_rate: float

    @classmethod
    def open(cls, folder: Path) -> Self:
        lengths = np.load(folder / LENGTHS)
        frames = np.memmap(folder / FRAMES, np.float32, "r").reshape(lengths.sum(), -1)
        frame_rate = files.read_json(folder / ABOUT)["frame_rate"]
        return cls(np.asarray(frames), lengths, np.cumsum(lengths) - lengths, frame_rate)

    def clip(self, number: int) -> np.ndarray:
        return self.frames[self.starts[number] :][: self.lengths[number]]
