"""Write the run's offline report."""

from typing import Any

import pandas as pd

from soundscene.common import files, spreadsheet
from soundscene.data import checks
from soundscene.data.sources import Source
from soundscene.evaluation import metrics
from soundscene.pipeline import front_end_files, paths, run_folder, stored_datasets
from soundscene.reports import page


def run(model: str, source: dict[str, Any], shown: dict[str, Any]) -> None:
    clips = spreadsheet.read(paths.CLIPS).join(run_folder.read_survey())
    rows, (bank, *_) = pd.Index(clips.file), run_folder.read_banks().values()
    folder = stored_datasets.provide(Source(**source), files.read_json(paths.DATA), fetch=False)
    rates = [end.settings.features.sample_rate for end in front_end_files.read().values()]

    def look_up(name: str) -> page.Example:
        return page.Example(bank.clip(rows.get_loc(name)), bank.frame_rate, folder / name)

    html = page.render(
        spreadsheet.read(paths.PREDICTIONS, metrics.PROBABILITY),
        model=model,
        scores=files.read_json(paths.METRICS / "scores.json"),
        cost=files.read_json(paths.METRICS / "cost.json"),
        cautions=checks.cautions(clips, rates),
        pictures={n: (paths.METRICS / f"{n}.png").read_bytes() for n in ("confusion", "curves")},
        settings=shown,
        look_up=look_up,
    )
    files.write_text(paths.REPORT, html)
