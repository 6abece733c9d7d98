"""Run the cells of one of the papers' tables, and write the table."""

from pathlib import Path

from soundscene.pipeline import cells, finished_cells, params
from soundscene.reports import tables


def run(name: str) -> None:
    paper = Path("paper")
    table = params.read_yaml(paper / "tables.yaml")[name]
    finished_cells.complete(paper, cells.choices(paper), tables.cells(table))
