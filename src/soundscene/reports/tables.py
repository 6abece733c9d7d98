"""The papers' tables: the published figure, ours and the difference."""

import re
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from soundscene.common import files
from soundscene.evaluation import metrics, predictions
from soundscene.reports import plots

Table = dict[str, Any]  # a block of paper/tables.yaml
_STAND_IN = "STAND-IN: ours are from synthetic data and a capped schedule, and mean nothing."
_WIDEST = 3  # columns that can each be spread over three


def cells(table: Table) -> list[str]:
    parts = table["rows"] + table["columns"]
    return list(dict.fromkeys(part["cell"] for part in parts if "cell" in part))


def measure(entry: Mapping[str, Any], rows: pd.DataFrame) -> float | None:
    """One figure from a cell's predictions, or None if they do not hold it."""
    rows = rows[rows.phase == entry.get("phase", "full")]
    rows = rows[(rows.fold == "final") == entry.get("final", False)]
    if "label" in entry:
        rows = rows[rows.label == entry["label"]]
    if rows.empty:
        return None
    if "predicted" in entry:
        return float(100 * (rows.predicted == entry["predicted"]).mean())
    if "spread" in entry:
        values = metrics.accuracy_by(rows, entry["spread"]).values()
        return statistics.stdev(values) if len(values) > 1 else None
    return metrics.accuracy(rows)


def _grid(table: Table, results: dict[str, pd.DataFrame]) -> tuple[list[list[str]], Any]:
    """The table's text, header first, and its figures for DVC."""
    wide, kinds = len(table["columns"]) > _WIDEST, ["published", "ours", "difference"]
    names = [column["name"] for column in table["columns"]]
    header = names if wide else [f"{name}, {kind}" for name in names for kind in kinds]
    grid, figures = [[table["heading"], *header]], dict[str, Any]()
    for row in table["rows"]:
        grid.append(line := [row.get("name") or row["label"]])
        for column, published in zip(table["columns"], row["published"], strict=True):
            entry = column | row
            cell = entry.get("cell")
            texts = ["–" if published is None else str(published), "–", "–"]
            if cell and cell not in results:
                texts[1] = "not run"
            elif cell and (ours := measure(entry, results[cell])) is not None:
                digits, found = 2 if "spread" in entry else 1, {"ours": round(ours, 2)}
                texts[1] = f"{ours:.{digits}f}"
                if published is not None:
                    texts[2] = f"{ours - published:+.{digits}f}"
                    found |= {"published": published, "difference": round(ours - published, 2)}
                figures.setdefault(line[0], {})[column["name"]] = found
            line += [" / ".join(texts)] if wide else texts
    return grid, figures


def _markdown(title: str, notes: list[str], grid: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(grid[0]) - 1)]
    lines = [f"| {' | '.join(line)} |" for line in [grid[0], rule, *grid[1:]]]
    return "\n\n".join([f"# {title}", *notes, "\n".join(lines)]) + "\n"


def _latex(title: str, notes: list[str], grid: list[list[str]]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([%_&#$])", r"\\\1", text).replace("–", "--")

    header, *body = (" & ".join(map(escaped, line)) + r" \\" for line in grid)
    caption = escaped(" ".join([f"{title}.", *notes]))
    lines = [r"\begin{table*}", r"\centering\scriptsize", rf"\caption{{{caption}}}"]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}", r"\hline", header, r"\hline"]
    return "\n".join([*lines, *body, r"\hline", r"\end{tabular}", r"\end{table*}", ""])


def render(
    tables: dict[str, Table], name: str, results: dict[str, pd.DataFrame], out: Path
) -> None:
    """Write one table from the predictions of its cells, and bring the index up to date.

    ``out`` is the folder of an edition: ``real`` or ``stand-in``.
    """
    table = tables[name]
    marks = [_STAND_IN] if out.name != "real" else []
    grid, figures = _grid(table, results)
    notes = [*marks, "Figures are in %.", *filter(None, [table.get("note")])]
    if len(table["columns"]) > _WIDEST:
        notes.append("Each entry is published / ours / difference.")
    text = _markdown(table["title"], notes, grid)
    if table.get("picture") in results:
        title = "STAND-IN: cnn2 on synthetic data" if marks else "cnn2 on tut2016"
        picture = plots.confusion(predictions.headline(results[table["picture"]]), title)
        files.write_bytes(out / f"{name}.png", picture)
        text += f"\n![Confusion matrix]({name}.png)\n"
    files.write_text(out / f"{name}.md", text)
    files.write_text(out / f"{name}.tex", _latex(table["title"], notes, grid))
    files.write_json(
        out / f"{name}.json", figures | ({"data": _STAND_IN} if marks and results else {})
    )

    index = [["Table", "State", "Command"]]
    for key, other in tables.items():
        done = (out / f"{key}.json").exists() and files.read_json(out / f"{key}.json")
        title = f"[{other['title']}]({key}.md)" if (out / f"{key}.md").exists() else other["title"]
        index.append([title, "run" if done else "not run", f"`dvc repro paper/dvc.yaml:{key}`"])
    files.write_text(out / "README.md", _markdown("The papers' tables", marks, index))
