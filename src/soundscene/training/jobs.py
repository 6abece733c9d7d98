"""A job is one training of one model, on one split, from one seed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from soundscene.frontends.bank import Bank
from soundscene.models.recipe import Architecture, Training


class JobName(NamedTuple):
    """What a job is within its run. The training itself does not depend on this."""

    model: str
    split: str
    seed: int

    def __str__(self) -> str:
        return f"{self.model}-{self.split}-seed{self.seed}"


class Clips(NamedTuple):
    rows: list[int]  # in the bank
    labels: np.ndarray
    locations: np.ndarray  # numbered from 0 within these clips


@dataclass
class Job:
    name: JobName
    architecture: Architecture
    training: Training | None  # None for a network that is fitted in one go
    epochs: int | None  # otherwise the training's own
    max_epochs: int | None
    mean: list[float]  # of each band
    std: list[float]
    bank: Bank
    fitted: Clips
    validation: Clips | None  # in the non-full phase
    test: list[int]
    project: Path  # where a user's own network is found

    def identity(self) -> dict[str, Any]:
        """All the data and settings that the trained weights depend on, and nothing else."""

        def content(clips: Clips | None) -> list[Any] | None:
            if clips is None:
                return None
            return [self.bank.digest(clips.rows), clips.labels.tolist(), clips.locations.tolist()]

        return {
            "seed": self.name.seed,
            "architecture": self.architecture.model_dump(),
            "training": self.training and self.training.model_dump(),
            "epochs": [self.epochs, self.max_epochs],
            "normalization": [self.mean, self.std],
            "frame_rate": self.bank.frame_rate,
            "clips": [content(self.fitted), content(self.validation)],
        }


@dataclass
class Result:
    """What a job gives."""

    name: JobName
    #: ``architecture``, ``curve``, ``cut_short``, ``parameters``, ``multiply_adds``, ``hardware``
    record: dict[str, Any]
    weights: dict[str, np.ndarray]
    scores: np.ndarray  # test clip, class: log-probabilities
    #: (training clip, class) logits from when its location was held out, or NaN. It has no rows
    #: if the network holds nothing out.
    held_out: np.ndarray
