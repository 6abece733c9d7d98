"""Printing rows of answers one by one, so that an interrupted command leaves those it had."""

import contextlib
import csv
import json
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from soundscene.common import spreadsheet
from soundscene.common.errors import printable

Row = dict[str, Any]
Texts = dict[str, list[str]]
Writer = Callable[[Row], None]


def _shown(column: str, value: Any) -> str:
    if column in ("start", "end"):
        minutes, seconds = divmod(int(value), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return f"{value:.3f}" if column == "probability" else printable(value)


@contextlib.contextmanager
def _table(columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    longest = {
        column: max(map(len, map(printable, texts.get(column, ["0:00:00"])))) for column in columns
    }
    widths = [max(len(column), longest[column]) for column in columns]
    lines = [list(columns)]  # the header waits for the first row

    def write(row: Row) -> None:
        lines.append([_shown(column, row[column]) for column in columns])
        while lines:
            print("  ".join(map(str.ljust, lines.pop(0), widths)).rstrip(), flush=True)

    yield write


@contextlib.contextmanager
def _csv(columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=spreadsheet.quoting(texts["file"]))

    def write(row: Row) -> None:
        writer.writerow(spreadsheet.guarded(row[column]) for column in columns)
        sys.stdout.flush()

    writer.writerow(columns)
    yield write


@contextlib.contextmanager
def _json(columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    separator = "\n"

    def write(row: Row) -> None:
        nonlocal separator
        print(separator + textwrap.indent(json.dumps(row, indent=2), "  "), end="", flush=True)
        separator = ",\n"

    print("[", end="")
    try:
        yield write
    finally:
        print("\n]", flush=True)  # also after Ctrl-C, so that the list can be read


@contextlib.contextmanager
def _audacity(columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    def write(row: Row) -> None:
        print(f"{row['start']:.6f}\t{row['end']:.6f}\t{printable(row['label'])}", flush=True)

    yield write


#: Each takes the columns, and all the texts that ``file`` and ``label`` may hold.
FORMATS = {"table": _table, "csv": _csv, "json": _json, "audacity": _audacity}
