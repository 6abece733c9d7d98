"""Cutting training clips into sequences (Valenti, section III-C)."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch

from soundscene.frontends.bank import Bank
from soundscene.training.normalization import counted_lengths


class Sequences:
    """The sequences of some clips of a bank, read on demand from memory or from a GPU."""

    def __init__(
        self, bank: Bank, rows: Sequence[int], frames: int, hop: int, device: torch.device
    ) -> None:
        lengths = bank.lengths[rows]
        counted = counted_lengths(lengths)
        counts = np.maximum(counted - frames, 0) // hop + 1
        #: For each sequence, the position in ``rows`` of the clip that it is cut from.
        self.clips = np.repeat(np.arange(len(rows)), counts)
        self.device = device
        # A very long clip gives only its share of sequences, spread over its whole length.
        self._thinned = counted < lengths
        hops = np.where(self._thinned, np.maximum(lengths // counts, hop), hop)
        numbers_in_clip = np.arange(len(self.clips)) - (np.cumsum(counts) - counts)[self.clips]

        with warnings.catch_warnings(action="ignore"):  # torch has no read-only tensors
            self._frames = torch.from_numpy(bank.frames)
        if device.type == "cuda" and bank.frames.nbytes < torch.cuda.mem_get_info(device)[0] / 4:
            self._frames = self._frames.to(device)

        def beside_the_frames(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(self._frames.device)

        self._clips = beside_the_frames(self.clips)
        self._firsts = beside_the_frames(numbers_in_clip * hops[self.clips])
        self._starts = beside_the_frames(bank.starts[rows])
        self._lengths = beside_the_frames(lengths)
        self._steps = beside_the_frames(np.arange(frames))
        self._shifts = torch.zeros_like(self._lengths)

    @property
    def are_on_a_gpu(self) -> bool:
        return self._frames.is_cuda

    def __len__(self) -> int:
        return len(self.clips)

    def shift(self, rng: np.random.Generator, *, every_clip: bool = True) -> None:
        """Rotate clips by a new random time. A clip's end joins its start, so nothing is lost.

        Very long clips are always rotated, so that each epoch hears another part of them.
        """
        shifts = rng.integers(2**40, size=len(self._thinned))
        self._shifts.copy_(torch.from_numpy(shifts * (self._thinned | every_clip)))

    def read(self, numbers: torch.Tensor) -> torch.Tensor:
        """(sequence, frame, band). A clip shorter than a sequence is repeated to fill it."""
        numbers = numbers.to(self._frames.device)
        clips = self._clips[numbers, None]
        within = self._firsts[numbers, None] + self._shifts[clips] + self._steps
        rows = self._starts[clips] + within % self._lengths[clips]
        frames = self._frames.index_select(0, rows.flatten())
        return frames.unflatten(0, rows.shape).to(self.device, non_blocking=True)
