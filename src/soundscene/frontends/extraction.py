"""Filling a bank with a dataset's features, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from soundscene.audio import ranges
from soundscene.audio.survey import Survey
from soundscene.common import threads
from soundscene.common.errors import SoundsceneError
from soundscene.data import checks
from soundscene.frontends.bank import Bank
from soundscene.frontends.base import FrontEnd, Recording

#: A clip's features and survey, or why it has none.
Extracted = tuple[np.ndarray, Survey] | SoundsceneError


def fill_bank(
    front_end: FrontEnd,
    clips: pd.DataFrame,
    extract: Callable[[ranges.Group], list[Extracted]],
    folder: Path | None = None,
) -> tuple[Bank, list[Survey]]:
    """A bank of the clips, in memory or in ``folder``. One error names all damaged clips."""
    front_end.get_ready()
    name_vectors = front_end.name_vectors(sorted(set(clips.label)))
    outcomes: list[Survey | SoundsceneError] = []

    def features() -> Iterator[np.ndarray]:
        for results in threads.each(extract, ranges.by_file(clips.file), "Features"):
            if isinstance(results, SoundsceneError):
                raise results
            for result in results:
                if isinstance(result, SoundsceneError):
                    outcomes.append(result)
                else:
                    frames, survey = result
                    outcomes.append(survey)
                    yield frames
        checks.refuse_damaged(clips, outcomes)

    frame_rate = front_end.frame_rate / front_end.pooling
    if folder:
        bank = Bank.write(features(), frame_rate, folder, name_vectors)
    else:
        bank = Bank.of(features(), frame_rate, name_vectors)
    return bank, [survey for survey in outcomes if isinstance(survey, Survey)]


def in_memory(
    front_end: FrontEnd, clips: pd.DataFrame, recordings: Sequence[Recording], sr: float | None
) -> tuple[Bank, list[Survey]]:
    def extract(group: ranges.Group) -> list[Extracted]:
        return [threads.attempt(front_end.extract, recordings[row], sr) for row in group.rows]

    return fill_bank(front_end, clips, extract)
