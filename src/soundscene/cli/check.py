"""``soundscene check``: the pipeline's own checks, on a folder, with nothing written."""

import itertools
from pathlib import Path
from typing import Any

from soundscene.audio import ranges
from soundscene.audio.survey import Survey
from soundscene.common import threads
from soundscene.common.errors import SoundsceneError
from soundscene.data import checks, own
from soundscene.data.dataset import Dataset
from soundscene.frontends import choosing
from soundscene.pipeline import params


def run(folder: Path) -> None:
    defaults = params.read(params.DEFAULTS)
    features, settings = defaults.features["modern"], defaults.datasets["own"]
    clips = own.read(folder)
    groups = ranges.by_file(clips.file)
    front_end = choosing.choose(features, [folder / g.file for g in groups], settings.frame_rate)

    def survey_file(group: ranges.Group) -> list[Survey | SoundsceneError]:
        return front_end.each_range(front_end.survey, folder / group.file, group.ranges)

    by_file: Any = threads.each(survey_file, groups, "Checking")
    outcomes = list(itertools.chain.from_iterable(by_file))

    # The clips that can be read may have faults too, and one run should name them all.
    damage, dataset = threads.attempt(checks.refuse_damaged, clips, outcomes), None
    if surveys := [outcome for outcome in outcomes if isinstance(outcome, Survey)]:
        clips = clips[[isinstance(outcome, Survey) for outcome in outcomes]].reset_index(drop=True)
        survey = checks.tabulate(surveys)
        print(checks.describe(clips.join(survey), [features.sample_rate]))
        dataset = threads.attempt(Dataset.split, clips, survey, "all", settings.validation_share)
    if faults := [str(v) for v in (damage, dataset) if isinstance(v, SoundsceneError)]:
        raise SoundsceneError("\nerror: ".join(faults))
    assert isinstance(dataset, Dataset)
    folds = len(dataset.splits) - 1
    print(f"Ready to train: {len(clips)} clips, {len(dataset.classes)} classes, {folds} folds.")
