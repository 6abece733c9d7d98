"""The cells of a table, as spreadsheets and people save it."""

import csv
import io
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from soundscene.common.errors import SoundsceneError
from soundscene.common.progress import say
from soundscene.data.folders import MOST_CLIPS

TEXT = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_BYTES = 500 * 2**20
MOST_WORKBOOK_BYTES = 50 * 2**20  # they are compressed, about ten to one
HEADER_WITHIN = 50  # rows of titles and notes above the header

Rows = Iterator[list[str]]


def tables(names: list[str]) -> list[str]:
    """Those of a folder's files that lie at its top, and could hold a table."""
    return [name for name in names if "/" not in name and name.lower().endswith(TEXT + WORKBOOKS)]


def _as_text(cell: object) -> str:
    """A workbook holds every number as a float, also one that was typed as 7."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _workbook_readings(path: Path) -> Iterator[Callable[[], Rows]]:
    """One for each sheet."""
    import python_calamine

    try:
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        ]
    except python_calamine.CalamineError as error:
        raise SoundsceneError(f"{path} is not a workbook that can be read ({error}).") from None
    for sheet in sheets:
        rows = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        yield rows.__iter__


def _text_readings(path: Path, text: str) -> Iterator[Callable[[], Rows]]:
    """One for each separator."""
    if text.count("\n") > MOST_CLIPS + HEADER_WITHIN:
        raise SoundsceneError(f"{path} has over {MOST_CLIPS:,} rows, the limit.")
    for separator in ",;\t|":

        def rows(separator: str = separator) -> Rows:
            lines = io.StringIO(text, newline=None)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            try:
                yield from reader
            except csv.Error as error:
                raise SoundsceneError(
                    f"{path}, line {reader.line_num}: {error}. Is a quote left open?"
                ) from None

        yield rows


def read(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[int, list[list[str]]] | None:
    """The header's row number, and the rows from the header on. None if there is no header."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    limit = MOST_WORKBOOK_BYTES if is_workbook else MOST_BYTES
    if path.stat().st_size > limit:
        raise SoundsceneError(f"{path} is larger than {limit >> 20} MB, the limit.")
    encoding = "utf-8"
    if is_workbook:
        readings = _workbook_readings(path)
    else:
        import ftfy

        try:
            text, encoding = ftfy.guess_bytes(path.read_bytes())
        except UnicodeDecodeError:
            raise SoundsceneError(f"{path} is not text. Save it as CSV UTF-8.") from None
        readings = _text_readings(path, text.removeprefix("\ufeff"))

    found = []
    for rows in readings:
        top = list(itertools.islice(rows(), HEADER_WITHIN))
        if number := next((n for n, cells in enumerate(top, 1) if is_header(cells)), None):
            found.append((number, rows))
    if not found:
        return None
    if is_workbook and len(found) > 1:
        raise SoundsceneError(f"{path} lists clips on {len(found)} sheets. Keep them on one.")
    if not encoding.startswith("utf"):
        say(
            f"{path.name} is not Unicode, and was read as Western European text. If any letters "
            "come out wrong, save it as CSV UTF-8."
        )
    number, rows = found[0]
    return number, list(itertools.islice(rows(), number - 1, None))
