"""What a worker is asked to train."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from soundscene.models.settings import Recipe


@dataclass
class Order:
    model: str
    split: str
    seed: int
    recipe: Recipe
    seq_len: float | None
    epochs: int | None  # otherwise the recipe's own
    max_epochs: int | None
    bank: Path
    scale: dict[str, list[float]]  # each band's mean and std
    labels: np.ndarray  # of every clip in the bank, as numbers
    places: np.ndarray
    fitted: list[int]
    validation: list[int]  # none in the full phase
    test: list[int]
    # Where and how it runs.
    code: str = ""
    folder: Path = Path()
    device: str = "cpu"
    number: int = 0
    threads: int = 1

    @property
    def name(self) -> str:
        return f"{self.model}-{self.split}-seed{self.seed}"

    @property
    def progress(self) -> Path:
        """Holds the epochs done and expected, for whoever shows the time left."""
        return self.folder / "progress.json"

    @property
    def record(self) -> Path:
        """Exists once the job is finished."""
        return self.folder / "record.json"
