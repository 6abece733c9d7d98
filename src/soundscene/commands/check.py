"""``soundscene check``: the pipeline's own checks, on a folder, with nothing written."""

import collections
import itertools
from pathlib import Path
from typing import Any

import pandas as pd

from soundscene import checks, splits, threads
from soundscene.audio import reading
from soundscene.audio.survey import Survey, read_log_mels
from soundscene.datasets import folders, own
from soundscene.errors import SoundsceneError

_FRAME_RATE, _VALIDATION_SHARE = 50, 0.2  # only hours, and no verdict, depend on these


def _survey(path: Path) -> dict[str, Any]:
    survey = Survey()
    if path.suffix.lower() == folders.LOG_MELS:
        survey.look(read_log_mels(path), _FRAME_RATE)
    else:
        with reading.opened(path) as sound:
            collections.deque(survey.listen(sound), maxlen=0)
    return survey.as_dict()


def run(folder: Path) -> None:
    clips, faults = own.read(folder), []
    surveys = list(threads.each(_survey, [folder / name for name in clips.file], "Checking"))
    read = [not isinstance(survey, SoundsceneError) for survey in surveys]
    try:
        checks.usable(clips, surveys)
    except SoundsceneError as error:
        faults.append(error)
    if any(read):  # what is left may have faults too, and one run should name them all
        sound = pd.DataFrame(itertools.compress(surveys, read))
        clips = clips[read].reset_index(drop=True).join(sound)
        print(checks.describe(clips))
        try:
            folds = len(splits.make(clips, "all", _VALIDATION_SHARE)) - 1
        except SoundsceneError as error:
            faults.append(error)
    if faults:
        raise SoundsceneError("\nerror: ".join(map(str, faults)))
    print(f"Ready to train: {len(clips)} clips, {clips.label.nunique()} classes, {folds} folds.")
