"""Run the cells of one of the papers' tables, and write the table."""

from pathlib import Path

from soundscene.common.progress import say
from soundscene.pipeline import cells, params
from soundscene.reports import tables


def run(edition: str, name: str) -> None:
    paper = Path("paper")
    every_table = params.read_yaml(paper / "tables.yaml")
    chosen = {
        cell: cells.settings(paper, edition, cell) for cell in tables.cells(every_table[name])
    }
    results = {}
    for cell, settings in chosen.items():
        say(f"Cell {cell}")
        results[cell] = cells.run(settings)
    tables.render(every_table, name, results, paper / edition)
