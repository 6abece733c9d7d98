"""Cutting training clips into sequences (Valenti, section III-C)."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch

from soundscene.features.bank import Bank


class Sequences:
    """The sequences of some clips of a bank, read on demand from memory or from a GPU."""

    def __init__(
        self, bank: Bank, clips: Sequence[int], frames: int, hop: int, device: torch.device
    ) -> None:
        counts = np.maximum(bank.lengths[clips] - frames, 0) // hop + 1
        self.clips = np.repeat(clips, counts)  # the clip that each sequence is cut from
        self.device, self._count = device, len(bank.lengths)
        with warnings.catch_warnings(action="ignore"):  # torch has no read-only tensors
            self._frames = torch.from_numpy(bank.frames)
        if device.type == "cuda" and bank.frames.nbytes < torch.cuda.mem_get_info(device)[0] / 4:
            self._frames = self._frames.to(device)
        firsts = (np.arange(len(self.clips)) - np.repeat(np.cumsum(counts) - counts, counts)) * hop
        arrays = (self.clips, firsts, bank.starts, bank.lengths, np.arange(frames))
        self._clips, self._firsts, self._starts, self._lengths, self._steps = (
            torch.from_numpy(array).to(self._frames.device) for array in arrays
        )
        self._shifts = torch.zeros_like(self._lengths)

    def __len__(self) -> int:
        return len(self.clips)

    def shift(self, rng: np.random.Generator) -> None:
        """Rotate each clip by a new random time. Its end joins its start, so nothing is lost."""
        self._shifts.copy_(torch.from_numpy(rng.integers(2**40, size=self._count)))

    def read(self, numbers: torch.Tensor) -> torch.Tensor:
        """(sequence, frame, value). A clip shorter than a sequence is repeated to fill it."""
        numbers = numbers.to(self._frames.device)
        clips = self._clips[numbers, None]
        within = self._firsts[numbers, None] + self._shifts[clips] + self._steps
        rows = self._starts[clips] + within % self._lengths[clips]
        frames = self._frames.index_select(0, rows.flatten())
        return frames.unflatten(0, rows.shape).to(self.device, non_blocking=True)
