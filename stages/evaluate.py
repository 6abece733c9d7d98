"""Write every prediction, and the scores that follow from them."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene import files, spreadsheet
from soundscene.evaluation import predictions, scores
from soundscene.pipeline import stage

with stage.running(__file__) as settings:
    run, metrics = Path(), Path("../../metrics")
    table = predictions.table(run, settings["weights"])
    spreadsheet.write(Path("../predictions.csv"), table)
    summary = scores.summarize(run, table, settings["data"])
    files.write_json(metrics / "scores.json", summary)
    files.write_json(metrics / "cost.json", scores.cost(run))
    per_class = scores.per_class(table).assign(data=settings["data"])
    spreadsheet.write(metrics / "per_class.csv", per_class)
    print(scores.describe(summary))
