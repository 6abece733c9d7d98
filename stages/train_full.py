"""Train afresh on each split's whole training set, once for each seed."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene.pipeline import stage
from soundscene.training import phases

with stage.running(__file__) as settings:
    phases.train(phases.Plan(**settings["plan"]), Path())
