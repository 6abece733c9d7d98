"""Each scene's share of the recorded time, by site, day and hour."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

import pandas as pd

from soundscene.audio import clock

KEYS = ("site", "date", "hour")


class Scene(NamedTuple):
    site: str
    label: str
    seconds: float
    start: datetime | None  # None if the recording has no clock time


def _by_hour(scene: Scene, zone: tzinfo | None) -> Iterator[tuple[str, str, float]]:
    """The date, the hour and the seconds of each part of a scene."""
    if scene.start is None:
        yield "", "", scene.seconds
        return
    done = 0.0
    while (left := scene.seconds - done) > 1e-6:
        time = clock.later(scene.start, done, zone)
        to_the_hour = 3600 - (60 * time.minute + time.second + time.microsecond / 1e6)
        yield time.date().isoformat(), f"{time.hour:02}", min(left, to_the_hour)
        done += to_the_hour


def seconds_by_hour(scenes: Iterable[Scene], zone: tzinfo | None) -> pd.DataFrame:
    """``site``, ``date``, ``hour``, ``label`` and ``seconds``. Unrecorded hours have no rows."""
    totals: dict[tuple[str, ...], float] = collections.defaultdict(float)
    for scene in scenes:
        for date, hour, seconds in _by_hour(scene, zone):
            totals[scene.site, date, hour, scene.label] += seconds
    rows = [(*key, seconds) for key, seconds in sorted(totals.items())]
    return pd.DataFrame(rows, columns=[*KEYS, "label", "seconds"])


def shares(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """The seconds of each label within each group of ``keys``, and their ``share``, from 0 to 1."""
    summed = table.groupby([*keys, "label"], as_index=False).seconds.sum()
    return summed.assign(share=summed.seconds / summed.groupby(list(keys)).seconds.transform("sum"))
