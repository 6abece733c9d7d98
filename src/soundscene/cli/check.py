"""``soundscene check``: the pipeline's own checks, on a folder, with nothing written."""

from pathlib import Path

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
    paths = [folder / name for name in clips.file]
    front_end = choosing.choose(features, paths, settings.frame_rate)
    outcomes = list(threads.each(front_end.survey, paths, "Checking"))

    # The clips that can be read may have faults too, and one run should name them all.
    damage, dataset = threads.attempt(checks.refuse_damaged, clips.file, outcomes), None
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
