"""Draw the confusion matrix and the training curves, as pictures and as data for `dvc plots`."""

import pandas as pd

from soundscene.common import files, spreadsheet
from soundscene.evaluation import metrics, predictions
from soundscene.pipeline import paths, run_folder
from soundscene.reports import plots


def run(title: str) -> None:
    tested = predictions.headline(spreadsheet.read(paths.PREDICTIONS, metrics.PROBABILITY))
    checks = plots.points(run_folder.read_results("nonfull")).dropna(subset="validation")
    full = plots.points(run_folder.read_results("full"))
    converged, out = files.read_json(paths.EPOCHS), paths.METRICS
    files.write_bytes(
        out / "confusion.png", plots.confusion(tested, metrics.classes(tested), title)
    )
    files.write_bytes(out / "curves.png", plots.curves(checks, full, converged, title))

    # DVC's template counts rows. Sorted and without names, they say nothing of any one clip.
    pairs = pd.DataFrame({"actual": tested.label, "predicted": tested.predicted})
    spreadsheet.write(out / "confusion.csv", pairs.sort_values(["actual", "predicted"]))
    accuracy = checks.groupby("epoch").validation.mean().rename("accuracy")
    spreadsheet.write(out / "validation.csv", accuracy.reset_index())
    spreadsheet.write(out / "loss.csv", full.groupby("epoch").loss.mean().reset_index())
