"""A dataset that is ready to train on: its clips, their classes and locations, and its splits."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from soundscene.audio import ranges
from soundscene.data import splits


@dataclass
class Dataset:
    clips: pd.DataFrame  # as catalog.py describes
    locations: np.ndarray  # of each clip: the row number of the location's first clip
    splits: dict[str, splits.Split]

    @classmethod
    def split(
        cls,
        clips: pd.DataFrame,
        survey: pd.DataFrame,
        folds: Literal["all"] | Sequence[int | str],
        validation_share: float,
    ) -> Self:
        surveyed = clips.join(survey[["copy", "sound"]])
        made = splits.make(surveyed, folds, validation_share)
        return cls(clips, splits.locations(surveyed), made)

    @functools.cached_property
    def classes(self) -> list[str]:
        """In the order of a model's outputs."""
        return sorted(set(self.clips.label))

    @functools.cached_property
    def labels(self) -> np.ndarray:
        """Each clip's index into `classes`."""
        return pd.Index(self.classes).get_indexer(self.clips.label)

    @property
    def locations_are_known(self) -> bool:
        return bool((self.clips.location != "").any())

    @property
    def untested_classes(self) -> list[str]:
        """Those that were heard at only one location, and so cannot be tested on another."""
        return splits.of_one_location(self.clips.label.to_numpy(), self.locations)

    @property
    def location_names(self) -> np.ndarray:
        """A location that has no name goes by its first file."""
        names = self.clips.location.where(
            self.clips.location != "", self.clips.file.map(ranges.recording)
        )
        return names.to_numpy()[self.locations]
