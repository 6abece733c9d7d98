"""List the training, validation and test clips of each split, and refuse any leak."""

from typing import Literal

from soundscene.common import spreadsheet
from soundscene.data.dataset import Dataset
from soundscene.pipeline import paths, run_folder


def run(folds: Literal["all"] | list[int | str], validation_share: float) -> None:
    clips, survey = spreadsheet.read(paths.CLIPS), run_folder.read_survey()
    run_folder.write_splits(Dataset.split(clips, survey, folds, validation_share))
