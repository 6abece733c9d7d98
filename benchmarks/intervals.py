"""How often the 95% interval holds the true accuracy, in simulated datasets.

python benchmarks/intervals.py [RUNS]

Each location has its own chance of a right answer, drawn around its class's accuracy. Agreement
is the correlation between the clips of one location: at 1, they are all right or all wrong.
"""

import itertools
import sys

import numpy as np
import pandas as pd
from harness import row

from soundscene.evaluation import uncertainty

LOCATIONS = {
    "30, 4 and 2": [30, 4, 2],
    "3 classes of 2": [2] * 3,
    "10 classes of 2": [2] * 10,
    "6 classes of 5": [5] * 6,
    "15 classes of 12": [12] * 15,
}
#: Clips a location, and their agreement.
CLIPS = [(1, 1.0), (6, 0.2), (6, 0.6)]


def simulate(
    rng: np.random.Generator, locations: list[int], accuracies: np.ndarray, clips: int, rho: float
) -> pd.DataFrame:
    labels = np.repeat(np.arange(len(locations)), locations)
    spread = max(1 / rho - 1, 1e-3)
    chances = rng.beta(spread * accuracies[labels], spread * (1 - accuracies[labels]))
    right = rng.random(len(labels) * clips) < chances.repeat(clips)
    table = pd.DataFrame({"label": labels.repeat(clips), "fold": "1", "seed": 0})
    table["location"] = np.arange(len(labels)).repeat(clips)
    return table.assign(predicted=np.where(right, table.label, -1))


runs, rng = int(sys.argv[1]) if sys.argv[1:] else 1000, np.random.default_rng(0)
row("Locations", *(f"{clips} clips, agreement {rho}" for clips, rho in CLIPS))
for name, locations in LOCATIONS.items():
    cells = []
    for clips, rho in CLIPS:
        covered = 0
        for _, typical in zip(range(runs), itertools.cycle([0.6, 0.8, 0.9])):
            accuracies = rng.beta(8 * typical, 8 * (1 - typical), len(locations)).clip(0.01, 0.99)
            low, high = uncertainty.interval(simulate(rng, locations, accuracies, clips, rho))
            covered += low <= 100 * accuracies.mean() <= high
        cells.append(100 * covered / runs)
    row(name, *cells)
