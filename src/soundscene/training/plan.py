"""The settings of one phase of training."""

from typing import Literal

from soundscene.common.schema import Settings
from soundscene.models.recipe import Recipe


class Plan(Settings):
    phase: Literal["nonfull", "full"]
    models: dict[str, Recipe]
    fewest_frames: dict[str, int]  # that each model's network can read
    seq_len: float | None  # None if no model uses it
    seeds: list[int]
    epochs: int | None
    max_epochs: int | None
