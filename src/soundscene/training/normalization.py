"""Each band's mean and standard deviation, over the clips that one model trains on."""

import numpy as np

from soundscene.data.splits import PHASES, Split
from soundscene.frontends.bank import Bank

#: No clip counts for more than this many clips of the median length.
MOST_WEIGHT = 4
#: ``mean`` and ``std``, each with one value a band.
Normalization = dict[str, list[float]]


def counted_lengths(lengths: np.ndarray) -> np.ndarray:
    """How many of each training clip's frames count, so that none dominates by its length."""
    return np.minimum(lengths, MOST_WEIGHT * np.quantile(lengths, 0.5, method="lower"))


def statistics(bank: Bank, splits: dict[str, Split]) -> dict[str, dict[str, Normalization]]:
    """For each split and phase, from one pass over the bank."""
    means, mean_squares = np.zeros((2, len(bank.lengths), bank.frames.shape[1]))
    for number in range(len(bank.lengths)):
        frames = bank.clip(number)
        means[number] = frames.mean(axis=0, dtype=np.float64)
        mean_squares[number] = np.einsum("fb,fb->b", frames, frames, dtype=np.float64) / len(frames)

    def over(rows: list[int]) -> Normalization:
        weights = counted_lengths(bank.lengths[rows])
        mean = np.average(means[rows], 0, weights)
        variance = np.average(mean_squares[rows], 0, weights) - mean**2
        std = np.sqrt(np.maximum(variance, 0))
        # A band that is empty in training must not turn a later clip's hiss into huge values.
        std = np.maximum(std, max(0.01 * std.mean(), 1e-3))
        return {"mean": mean.tolist(), "std": std.tolist()}

    return {
        name: {phase: over(split.fitted(phase)) for phase in PHASES}
        for name, split in splits.items()
    }
