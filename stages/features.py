"""Extract every clip's features, and check the recordings on the way."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene import checks, progress, spreadsheet
from soundscene.datasets.settings import Source
from soundscene.features import extraction
from soundscene.features.settings import Features
from soundscene.pipeline import stage

with stage.running(__file__) as settings:
    source, clips = Source(**settings["source"]), spreadsheet.read(Path("clips.csv"))
    for name, features in settings["features"].items():
        out = Path("features", name)
        survey = extraction.fill_bank(
            source, clips, Features(**features), settings["frame_rate"], out
        )
    spreadsheet.write(Path("survey.csv"), survey)
    progress.say(checks.describe(clips.join(survey)))
