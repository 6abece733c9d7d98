"""Write the run's offline report."""

import datetime
from typing import Any

from soundscene.common import files, spreadsheet
from soundscene.data.sources import Source
from soundscene.evaluation import metrics
from soundscene.pipeline import front_end_files, paths, run_folder, stored_datasets
from soundscene.reports import run_report


def run(model: str, source: dict[str, Any], shown: dict[str, Any]) -> None:
    origin = Source(**source)
    has_curves = len(spreadsheet.read(paths.METRICS / "loss.csv")) > 0
    pictures = ["confusion", "curves"] if has_curves else ["confusion"]
    html = run_report.render(
        spreadsheet.read(paths.PREDICTIONS, metrics.PROBABILITY),
        spreadsheet.read(paths.CLIPS).join(run_folder.read_survey()),
        stored_datasets.provide(origin, files.read_json(paths.DATA), fetch=False),
        list(front_end_files.read().values()),
        model=model,
        # The demo's report has no date, so that running it leaves a fresh clone as it was.
        trained=None if origin.synthesis else datetime.date.today(),
        scores=files.read_json(paths.METRICS / "scores.json"),
        cost=files.read_json(paths.METRICS / "cost.json"),
        pictures={name: (paths.METRICS / f"{name}.png").read_bytes() for name in pictures},
        settings=shown,
    )
    files.write_text(paths.REPORT, html)
