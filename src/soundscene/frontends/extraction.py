"""Filling a bank with a dataset's features, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from soundscene.audio.survey import Survey
from soundscene.common import threads
from soundscene.common.errors import SoundsceneError
from soundscene.data import checks
from soundscene.frontends.bank import Bank
from soundscene.frontends.base import FrontEnd, Recording

#: Gives the features and the survey of the clip with some row number.
Extractor = Callable[[int], tuple[np.ndarray, Survey]]


def fill_bank(
    extract: Extractor, names: Sequence[str], frame_rate: float, folder: Path | None = None
) -> tuple[Bank, list[Survey]]:
    """A bank of the named clips, in memory or in ``folder``. One error names all damaged clips."""
    outcomes: list[Survey | SoundsceneError] = []

    def clips() -> Iterator[np.ndarray]:
        for result in threads.each(extract, range(len(names)), "Features"):
            if isinstance(result, SoundsceneError):
                outcomes.append(result)
            else:
                frames, survey = result
                outcomes.append(survey)
                yield frames
        checks.refuse_damaged(names, outcomes)

    bank = Bank.write(clips(), frame_rate, folder) if folder else Bank.of(clips(), frame_rate)
    return bank, [survey for survey in outcomes if isinstance(survey, Survey)]


def in_memory(
    front_end: FrontEnd, recordings: Sequence[Recording], names: Sequence[str], sr: float | None
) -> tuple[Bank, list[Survey]]:
    return fill_bank(lambda n: front_end.extract(recordings[n], sr), names, front_end.frame_rate)
