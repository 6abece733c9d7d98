"""The rows of a selection table, as Raven saves it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from soundscene.common import spreadsheet
from soundscene.common.progress import say
from soundscene.data import manifest, marks

#: Raven lets users name their annotation columns. These names are taken first, in this order.
_LABELS = ("label", "scene", "annotation", "class", "species", "commonname", "speciescode")
#: Raven's own columns, of which the measurements have a unit, and those that are for remarks.
_NOT_LABELS = re.compile(
    r"selection|view|channel|(begin|end|beg) .*|.*\(.*\)|occupancy|score|confidence|probability"
    r"|notes?(_.*)?|comments?|remarks?",
    re.IGNORECASE,
)
_BEGIN, _END, _OFFSET = "begintimes", "endtimes", "fileoffsets"


class Selection(NamedTuple):
    row: int
    label: str
    start: float  # within its first file
    seconds: float
    first_file: str  # as the table names it, if it does
    last_file: str


def is_header(cells: list[str]) -> bool:
    return {_BEGIN, _END} <= set(map(manifest.bare, cells))


def _label_column(name: str, header: list[str], rows: list[dict[str, str]]) -> str:
    titles = {manifest.bare(title): title.strip() for title in header if title.strip()}
    filled = [
        column
        for column, title in titles.items()
        if not _NOT_LABELS.fullmatch(title) and any(row.get(column) for row in rows)
    ]
    best = [column for column in _LABELS if column in filled][:1] or filled
    if not best:
        raise ValueError("it has no annotations. Add a column named Annotation, and fill it.")
    if len(best) > 1:
        choices = ", ".join(titles[column] for column in best)
        raise ValueError(f"any of {choices} could hold the labels. Name the right one Annotation.")
    if len(filled) > 1:
        say(f"The labels of {name} are taken from its column {titles[best[0]]}.")
    return best[0]


def selections(name: str, header_number: int, cells: list[list[str]]) -> Iterator[Selection]:
    """``cells`` starts with the header. A fault is a ValueError."""
    header, *body = cells
    columns = list(map(manifest.bare, header))
    rows = {
        number: dict(zip(columns, map(str.strip, row), strict=False))
        for number, row in enumerate(body, header_number + 1)
        if "".join(row).strip() and not is_header(row)
    }
    if not rows:
        return
    label = _label_column(name, header, list(rows.values()))

    def file(row: dict[str, str], which: str) -> str:
        return (row.get(f"{which}path") or row.get(f"{which}file", "")).replace("\\", "/")

    # Over several files, Raven's times run on from the first file's start.
    if _OFFSET not in columns and len({file(row, "begin") for row in rows.values()}) > 1:
        raise ValueError("it covers several files. Add Raven's measurement File Offset, and save.")
    for number, row in rows.items():
        try:
            begin, end = (marks.seconds(row.get(column, "")) for column in (_BEGIN, _END))
            start = marks.seconds(row[_OFFSET]) if row.get(_OFFSET) else begin
        except ValueError as error:
            raise ValueError(f"row {number}: {error}") from None
        text = spreadsheet.unguarded(row.get(label, ""))
        yield Selection(number, text, start, end - begin, file(row, "begin"), file(row, "end"))
