"""Writing rows of answers one by one, so that an interrupted command leaves those it had."""

import contextlib
import csv
import itertools
import json
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TextIO

from soundscene.common import spreadsheet
from soundscene.common.errors import printable

Row = dict[str, Any]
#: All the texts that the columns ``file`` and ``label`` may hold.
Texts = dict[str, list[str]]
Writer = Callable[[Row], None]

CLOCK_COLUMNS = ["start_time", "end_time"]
_RAVEN_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Annotation", "Probability"),
)
_RAVEN_TOP = 22050  # hertz; a scene has no frequencies, so its box is as high as most sound


def _shown(column: str, value: Any) -> str:
    if column in ("start", "end"):
        minutes, seconds = divmod(int(value), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return f"{value:.3f}" if column == "probability" else printable(value or "")


@contextlib.contextmanager
def _table(out: TextIO, columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    texts = texts | {column: ["2000-01-01T00:00:00+00:00"] for column in CLOCK_COLUMNS}
    longest = {
        column: max(map(len, map(printable, texts.get(column, ["0:00:00"])))) for column in columns
    }
    widths = [max(len(column), longest[column]) for column in columns]
    lines = [list(columns)]  # the header waits for the first row

    def write(row: Row) -> None:
        lines.append([_shown(column, row[column]) for column in columns])
        while lines:
            print("  ".join(map(str.ljust, lines.pop(0), widths)).rstrip(), file=out, flush=True)

    yield write


@contextlib.contextmanager
def _csv(out: TextIO, columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    writer = csv.writer(out, lineterminator="\n", quoting=spreadsheet.quoting(texts["file"]))

    def write(row: Row) -> None:
        writer.writerow(spreadsheet.guarded(row[column]) for column in columns)
        out.flush()

    writer.writerow(columns)
    yield write


@contextlib.contextmanager
def _json(out: TextIO, columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    separator = "\n"

    def write(row: Row) -> None:
        nonlocal separator
        out.write(separator + textwrap.indent(json.dumps(row, indent=2), "  "))
        out.flush()
        separator = ",\n"

    out.write("[")
    try:
        yield write
    finally:
        print("\n]", file=out, flush=True)  # also after Ctrl-C, so that the list can be read


def _tabbed(out: TextIO, *cells: object) -> None:
    print(*cells, sep="\t", file=out, flush=True)


@contextlib.contextmanager
def _audacity(out: TextIO, columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    def write(row: Row) -> None:
        _tabbed(out, f"{row['start']:.6f}", f"{row['end']:.6f}", printable(row["label"]))

    yield write


@contextlib.contextmanager
def _raven(out: TextIO, columns: Sequence[str], texts: Texts) -> Iterator[Writer]:
    numbers = itertools.count(1)

    def write(row: Row) -> None:
        box = (row["start"], row["end"], 0, _RAVEN_TOP)
        answer = (
            spreadsheet.guarded(printable(row["label"])),
            _shown("probability", row["probability"]),
        )
        _tabbed(out, next(numbers), "Spectrogram 1", 1, *box, *answer)

    _tabbed(out, *_RAVEN_COLUMNS)
    yield write


class Format(NamedTuple):
    writer: Callable[[TextIO, Sequence[str], Texts], AbstractContextManager[Writer]]
    ending: str  # of a result's name, after its recording's
    is_a_label_file: bool = False  # it describes one recording, and has no place for clock times


FORMATS = {
    "table": Format(_table, ".table.txt"),
    "csv": Format(_csv, ".csv"),
    "json": Format(_json, ".json"),
    "audacity": Format(_audacity, ".txt", is_a_label_file=True),
    "raven": Format(_raven, ".Table.1.selections.txt", is_a_label_file=True),
}
