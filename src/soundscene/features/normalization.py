"""Each band's mean and standard deviation, over the clips that one model trains on."""

from typing import Any, get_args

import numpy as np

from soundscene.features.bank import Bank
from soundscene.splits import Phase, Split


def statistics(bank: Bank, splits: dict[str, Split]) -> dict[str, dict[Phase, Any]]:
    """``mean`` and ``std`` for each split and phase, from one pass over the bank."""
    sums, squares = np.zeros((2, len(bank.lengths), bank.frames.shape[1]))
    for number in range(len(bank.lengths)):
        frames = bank.clip(number).astype(np.float64)
        sums[number], squares[number] = frames.sum(0), np.einsum("fb,fb->b", frames, frames)

    def over(clips: list[int]) -> dict[str, list[float]]:
        count = bank.lengths[clips].sum()
        mean = sums[clips].sum(0) / count
        std = np.sqrt(np.maximum(squares[clips].sum(0) / count - mean**2, 0))
        # A band that is empty in training must not turn a later clip's hiss into huge values.
        std = np.maximum(std, max(0.01 * std.mean(), 1e-3))
        return {"mean": mean.tolist(), "std": std.tolist()}

    return {
        name: {phase: over(split.fitted(phase)) for phase in get_args(Phase)}
        for name, split in splits.items()
    }
