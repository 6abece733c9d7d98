"""Save the model to keep, as a folder that works alone."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene.pipeline import stage
from soundscene.prediction import packaging

with stage.running(__file__) as settings:
    about = {"name": settings["model"], "trained_on": settings["data"]}
    packaging.package(Path(), settings["weights"], settings["features"], about, Path("../model"))
