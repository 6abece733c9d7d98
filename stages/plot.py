"""Draw the confusion matrix and the training curves, as pictures and as data for DVC."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene.evaluation import predictions
from soundscene.pipeline import stage
from soundscene.report import plots

with stage.running(__file__) as settings:
    title = f"{settings['model']} on {settings['data']}"
    table = predictions.read(Path("../predictions.csv"))
    plots.write_all(Path(), table, title, Path("../../metrics"))
