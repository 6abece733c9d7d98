"""The papers' tables: the published figure, ours and the difference, and how ours was made."""

import re
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from soundscene.common import files
from soundscene.evaluation import aggregates, metrics

Table = dict[str, Any]  # a block of paper/tables.yaml
Key = tuple[str, str]  # a cell's name and phase
Records = Mapping[Key, dict[str, Any]]
Grid = list[list[str]]

_STAND_IN = "STAND-IN: ours are from synthetic data and a capped schedule, and mean nothing."
_LOG_MELS = (
    "The ready-made log-mels are TUT 2016's, with Valenti's window and 60 bands, but HTK mel "
    "filters of unit peak, which are not librosa's default. Any MFCCs are derived from them."
)
_WIDEST = 3  # columns that can each be spread over three


def _key(entry: Mapping[str, Any]) -> Key | None:
    return (entry["cell"], entry.get("phase", "full")) if "cell" in entry else None


def cells(table: Table) -> list[Key]:
    keys = (_key(column | row) for row in table["rows"] for column in table["columns"])
    published = (figure for row in table["rows"] for figure in row["published"])
    # False in place of a published figure marks an entry that has no meaning.
    pairs = zip(keys, published, strict=True)
    return list(dict.fromkeys(key for key, figure in pairs if key and figure is not False))


def measure(entry: Mapping[str, Any], record: dict[str, Any]) -> float | None:
    """One figure from a finished cell, or None if it does not hold it."""
    rows = aggregates.as_predictions(record)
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


def _making(record: dict[str, Any]) -> str:
    """Which input, schedule, seeds and hardware made a cell."""
    epochs, seeds = record["epochs"], len(record["seeds"])
    if not epochs:
        schedule = "fitted in one go"
    elif record["shortened_to"]:
        schedule = f"**shortened** to {epochs} epochs"
    else:
        schedule = f"its own schedule, {'up to ' * (record['phase'] != 'full')}{epochs} epochs"
    parts = ["ready-made log-mels" if record["input"] == "log-mels" else "audio", schedule]
    parts += [f"{seeds} seed{'s' * (seeds > 1)}", record["hardware"]]
    return "; ".join(parts + ["by an earlier version of the code"] * record["by_earlier_code"])


def _marks(table: Table, records: Records) -> dict[str, str]:
    """A letter for each way that the table's cells were made. One way alone needs none."""
    makings = list(dict.fromkeys(_making(records[key]) for key in cells(table) if key in records))
    return {making: chr(ord("a") + n) * (len(makings) > 1) for n, making in enumerate(makings)}


def _grid(table: Table, records: Records) -> tuple[Grid, dict[str, Any]]:
    """The table's text, header first, and its figures for DVC."""
    wide, kinds = len(table["columns"]) > _WIDEST, ["published", "ours", "difference"]
    names, marks = [column["name"] for column in table["columns"]], _marks(table, records)
    header = names if wide else [f"{name}, {kind}" for name in names for kind in kinds]
    grid, figures = [[table["heading"], *header]], dict[str, Any]()
    for row in table["rows"]:
        grid.append(line := [row.get("name") or row["label"]])
        for column, published in zip(table["columns"], row["published"], strict=True):
            entry = column | row
            key = None if published is False else _key(entry)
            texts = [str(published) if published else "–", "–", "–"]
            if key and key not in records:
                texts[1] = "not run"
            elif key and (ours := measure(entry, records[key])) is not None:
                digits, found = 2 if "spread" in entry else 1, {"ours": round(ours, 2)}
                mark = marks[_making(records[key])]
                texts[1] = f"{ours:.{digits}f}" + (f" ({mark})" if mark else "")
                if published:
                    texts[2] = f"{ours - published:+.{digits}f}"
                    found |= {"published": published, "difference": round(ours - published, 2)}
                figures.setdefault(line[0], {})[column["name"]] = found
            line += [" / ".join(texts)] if wide else texts
    return grid, figures


def _notes(table: Table, records: Records) -> Iterator[str]:
    made = [records[key] for key in cells(table) if key in records]
    for making, mark in _marks(table, records).items():
        yield f"({mark}) {making[0].upper()}{making[1:]}." if mark else f"Ours: {making}."
    if made:
        margins = sorted(round((r["interval"][1] - r["interval"][0]) / 2) for r in made)
        span = " to ".join(map(str, dict.fromkeys([margins[0], margins[-1]])))
        yield f"An overall accuracy has a 95% interval of about {span} points either way."
    if any(record["input"] == "log-mels" for record in made):
        yield " ".join(filter(None, [_LOG_MELS, table.get("note_on_log_mels")]))
    if "note" in table:
        yield table["note"]


def _markdown(grid: Grid) -> str:
    rule = ["---", *["--:"] * (len(grid[0]) - 1)]
    return "\n".join(f"| {' | '.join(line)} |" for line in [grid[0], rule, *grid[1:]])


def _latex(title: str, notes: list[str], grid: Grid) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([%_&#$])", r"\\\1", re.sub("[*`]", "", text)).replace("–", "--")

    header, *body = (" & ".join(map(escaped, line)) + r" \\" for line in grid)
    caption = escaped(" ".join([f"{title}.", *notes]))
    lines = [r"\begin{table*}", r"\centering\scriptsize", rf"\caption{{{caption}}}"]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}", r"\hline", header, r"\hline"]
    return "\n".join([*lines, *body, r"\hline", r"\end{tabular}", r"\end{table*}", ""])


def _render_one(name: str, table: Table, records: Records, out: Path, warnings: list[str]) -> None:
    grid, figures = _grid(table, records)
    units = "Figures are in %."
    if len(table["columns"]) > _WIDEST:
        units += " Each entry is published / ours / difference."
    notes = list(_notes(table, records))
    parts = [f"# {table['title']}", *warnings, units, _markdown(grid), *notes]
    if record := records.get((table.get("picture", ""), "full")):
        from soundscene.reports import plots

        title = "STAND-IN: cnn2 on synthetic data" if warnings else "cnn2 on TUT 2016"
        picture = plots.confusion(aggregates.as_predictions(record), record["classes"], title)
        files.write_bytes(out / f"{name}.png", picture)
        parts.append(f"![Confusion matrix]({name}.png)")
    if any(key not in records for key in cells(table)):
        command = f"`dvc repro paper/dvc.yaml:{name}`"
        parts.append(f"To fill what is not run: {command}. It downloads {table['download']}.")
    files.write_text(out / f"{name}.md", "\n\n".join(parts) + "\n")
    files.write_text(out / f"{name}.tex", _latex(table["title"], [*warnings, units, *notes], grid))
    files.write_json(out / f"{name}.json", figures | ({"data": _STAND_IN} if warnings else {}))


def render(tables: dict[str, Table], records: Records, out: Path) -> None:
    """Write every table, and their index. ``out`` is an edition: ``real`` or ``stand-in``."""
    warnings = [_STAND_IN] if out.name != "real" else []
    index = [["Table", "Cells run", "Command"]]
    for name, table in tables.items():
        _render_one(name, table, records, out, warnings)
        done, wanted = sum(key in records for key in cells(table)), len(cells(table))
        state = f"{done} of {wanted}" if done else "not run"
        index.append(
            [f"[{table['title']}]({name}.md)", state, f"`dvc repro paper/dvc.yaml:{name}`"]
        )
    parts = ["# The papers' tables", *warnings, _markdown(index)]
    files.write_text(out / "README.md", "\n\n".join(parts) + "\n")
