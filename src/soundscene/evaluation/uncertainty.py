"""How far a score could move with other locations. Clips of one location are not independent."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from soundscene.evaluation import metrics

DRAWS = 4000


def _by_location(table: pd.DataFrame, values: np.ndarray) -> pd.Series:
    return pd.Series(metrics.clip_weights(table) * values).groupby(table.location.to_numpy()).sum()


def interval(table: pd.DataFrame) -> tuple[float, float]:
    """A 95% interval for the accuracy, from a Bayesian bootstrap over locations.

    Half a location of right answers and half of wrong ones are added (Jeffreys's prior), so that
    a perfect score on a few locations does not look certain.
    """
    earned = _by_location(table, metrics.hits(table)).to_numpy()
    weights = _by_location(table, np.ones(len(table))).to_numpy()
    rng, scores = np.random.default_rng(0), []
    for _ in range(DRAWS):
        draw = rng.standard_exponential(len(weights))
        right, wrong = rng.gamma(0.5, size=2) / len(weights)
        scores.append((draw @ earned + 100 * right) / (draw @ weights + right + wrong))
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(min(low, earned.sum())), float(max(high, earned.sum()))


class Difference(NamedTuple):
    points: float  # the second accuracy less the first
    margin: float  # chance alone stays within this, 95 times in 100
    p: float


def difference(first: pd.DataFrame, second: pd.DataFrame) -> Difference:
    """A paired test of two systems on the same clips, which swaps their answers by location."""
    before, after = (_by_location(table, metrics.hits(table)) for table in (first, second))
    gains, rng = (after - before).to_numpy(), np.random.default_rng(0)
    gains = gains[gains != 0]
    chance = np.abs([rng.choice([-1, 1], len(gains)) @ gains for _ in range(DRAWS)])
    p = (1 + np.sum(chance >= abs(gains.sum()) - 1e-9)) / (1 + DRAWS)
    return Difference(float(gains.sum()), float(np.percentile(chance, 95)), float(p))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """P-values corrected for testing several classes at once."""
    order = sorted(p_values, key=p_values.__getitem__)
    scaled = [p_values[key] * (len(order) - rank) for rank, key in enumerate(order)]
    return dict(zip(order, np.minimum(np.maximum.accumulate(scaled), 1).tolist(), strict=True))
