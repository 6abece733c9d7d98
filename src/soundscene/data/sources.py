"""Where a dataset's clips come from."""

from typing import Annotated

import pydantic

from soundscene.common.schema import Count, Positive, Settings, Whole

#: Every dataset, and how many folds it has. Those of a user's own are not known beforehand.
FOLDS = {
    "demo": 4,
    "own": None,
    "tut2016": 4,
    "tut2017": 4,
    "dcase2013": 5,
    "tau2019": 1,
    "tau2020": 1,
    "tau2022": 1,
    "esc10": 5,
    "esc50": 5,
}


class Synthesis(Settings):
    """The size of the demo."""

    seed: Whole
    locations: Annotated[Count, pydantic.Field(ge=4)]  # of each scene
    evaluation_locations: Count
    clips: Count  # of each location
    seconds: Annotated[Positive, pydantic.Field(ge=1, le=600)]


class Source(Settings):
    """Which clips there are."""

    name: str
    content: str | None = None  # a fingerprint of a user's folder, whose path is kept apart
    synthesis: Synthesis | None = None

    @property
    def is_public(self) -> bool:
        return self.name not in ("own", "demo")
