"""List the training, validation and test clips of each split, and refuse any leak."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene import splits, spreadsheet
from soundscene.pipeline import stage

with stage.running(__file__) as settings:
    clips = spreadsheet.read(Path("clips.csv")).join(spreadsheet.read(Path("survey.csv")))
    chosen = splits.make(clips, settings["folds"], settings["validation_share"])
    splits.write(Path("splits.json"), chosen)
