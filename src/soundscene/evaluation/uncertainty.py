"""How far a score could move with other locations. Clips of one location are not independent."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from soundscene.evaluation import metrics

DRAWS = 4000
#: The weights of two cautious variances beside the measured one, in degrees of freedom.
#: benchmarks/intervals.py shows their effect.
_POOLED, _WORST = 20, 2


def _by_location(table: pd.DataFrame, values: np.ndarray) -> pd.Series:
    return pd.Series(metrics.clip_weights(table) * values).groupby(table.location.to_numpy()).sum()


def _effective_size(table: pd.DataFrame, accuracy: float) -> float:
    """How many independent right-or-wrong answers would measure the accuracy as precisely.

    At the least, each location is one such answer, and counts by its weight in the score: a class
    of two locations weighs as much as one of thirty. If the locations of a class agree with each
    other better than that, the size is larger. Few locations cannot prove that they do.
    """
    weights = metrics.clip_weights(table)
    rows = pd.DataFrame({"weight": weights, "earned": weights * metrics.hits(table) / 100})
    cells = rows.groupby([table.label.to_numpy(), table.location.to_numpy()]).sum()
    by_class = cells.groupby(level=0)
    class_weight = by_class.weight.transform("sum")
    share = cells.weight / class_weight  # of each location within its class

    # A location pulls its class's mean toward itself, which would hide part of its deviation.
    deviation = cells.earned - share * by_class.earned.transform("sum")
    deviation /= np.sqrt((1 - share).clip(lower=1e-9))
    variance = (deviation.groupby(level=1).sum() ** 2).sum()

    least_size = 1 / (cells.weight.groupby(level=1).sum() ** 2).sum()
    if not 1e-9 < accuracy < 1 - 1e-9:
        return least_size
    # The worst variance is that of locations which are all right or all wrong. Locations with
    # mixed answers lower it, to one that ignores the classes.
    worst = accuracy * (1 - accuracy) / least_size
    locations = cells.groupby(level=1).sum()
    pooled = max(worst - (locations.earned * (locations.weight - locations.earned)).sum(), 0)

    freedom = least_size * (cells.weight**2 * (1 - share)).sum() / (cells.weight**2).sum()
    blend = np.average([variance, pooled, worst], weights=[freedom, _POOLED, _WORST])
    return float(accuracy * (1 - accuracy) / blend)


def interval(table: pd.DataFrame) -> tuple[float, float]:
    """A 95% interval for the accuracy: Wilson's, with the effective number of answers."""
    accuracy = min(metrics.accuracy(table) / 100, 1)
    size = _effective_size(table, accuracy)
    z_squared = 1.96**2
    centre = (size * accuracy + z_squared / 2) / (size + z_squared)
    spread = size * accuracy * (1 - accuracy) + z_squared / 4
    half_width = np.sqrt(z_squared * spread) / (size + z_squared)
    return float(100 * max(centre - half_width, 0)), float(100 * min(centre + half_width, 1))


class Difference(NamedTuple):
    points: float  # the second accuracy less the first
    margin: float  # chance alone stays within this, 95 times in 100
    p: float


def difference(first: pd.DataFrame, second: pd.DataFrame) -> Difference:
    """A paired permutation test of two systems on the same clips.

    If they were equally good, each location's gain could as well have been a loss. So signs are
    drawn at random, to see how often chance alone gives so large a total.
    """
    before, after = (_by_location(table, metrics.hits(table)) for table in (first, second))
    rng = np.random.default_rng(0)
    gains = (after - before).to_numpy()
    gains = gains[gains != 0]
    chance = np.abs([rng.choice([-1, 1], len(gains)) @ gains for _ in range(DRAWS)])
    p = (1 + np.sum(chance >= abs(gains.sum()) - 1e-9)) / (1 + DRAWS)
    return Difference(float(gains.sum()), float(np.percentile(chance, 95)), float(p))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """P-values corrected for testing several classes at once."""
    order = sorted(p_values, key=p_values.__getitem__)
    scaled = [p_values[key] * (len(order) - rank) for rank, key in enumerate(order)]
    return dict(zip(order, np.minimum(np.maximum.accumulate(scaled), 1).tolist(), strict=True))
