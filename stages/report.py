"""Write the run's offline report."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene import files
from soundscene.datasets.settings import Source
from soundscene.evaluation import predictions
from soundscene.pipeline import stage
from soundscene.report import page

with stage.running(__file__) as settings:
    table, source = predictions.read(Path("../predictions.csv")), Source(**settings["source"])
    html = page.render(
        Path(), Path("../../metrics"), table, source, settings["model"], settings["shown"]
    )
    files.write_text(Path("../report.html"), html)
