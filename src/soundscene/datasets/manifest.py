"""Reading manifest.csv as spreadsheets and people save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from soundscene.datasets.folders import MOST_CLIPS
from soundscene.errors import SoundsceneError, listing, suggest
from soundscene.progress import say

COLUMNS = ("file", "label", "location", "fold")
MOST_BYTES = 500 * 2**20
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_HEADER_WITHIN = 50  # rows of titles and notes above the header
# Ignoring one of these as an unknown column would silently let a location leak across folds.
_LOOKALIKES = {
    "location": r"locat\w*|loc|loaction|lcoation|(site|place|speaker)(s|id)?",
    "fold": r"folds?|flod|split|set|subset|partition",
}


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    file: str
    label: str
    location: str
    fold: str  # a whole number, "evaluation" or nothing


def tidy(text: str) -> str:
    """Text without stray spaces or invisible codes, and with each accent in one form."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The separator, the header's row number and its names."""
    start = text[:50_000]
    for separator in ",;\t|":
        for number, cells in zip(range(1, _HEADER_WITHIN), _rows(start, separator), strict=False):
            names = [tidy(cell).lower() for cell in cells]
            if "file" in names and "label" in names:
                return separator, number, names
    first = next((line for line in start.splitlines() if line.strip()), "")[:80]
    raise ValueError(f"no header names the columns file and label. The file starts with {first!r}")


def _check_header(names: list[str]) -> None:
    for column in COLUMNS:
        if names.count(column) > 1:
            raise ValueError(f"two columns are named {column}")
    if ignored := [name for name in names if name and name not in COLUMNS]:
        say(f"The manifest's other columns are ignored: {', '.join(ignored)}.")
    for column, pattern in _LOOKALIKES.items():
        for name in names:
            words = [] if name.startswith("note_") else re.findall("[a-z]+", name)
            if column not in names and any(re.fullmatch(pattern, word) for word in words):
                raise ValueError(
                    f"the column {name!r} would be ignored. Name it {column} to use it, "
                    f"or {'note_' + name!r} to ignore it"
                )


def _fold(text: str) -> str:
    if number := re.fullmatch(r"(?:fold ?)?([0-9]{1,4})(?:[.,]0{1,2})?", text.lower()):
        return str(int(number[1]))
    if text.lower() in ("", "evaluation"):
        return text.lower()
    raise ValueError(f"the fold is {text!r}. {suggest(text, ['a whole number', 'evaluation'])}")


def _parse(number: int, cells: list[str], names: list[str]) -> Row:
    if any(cell.strip() for cell in cells[len(names) :]):
        raise ValueError("it has more cells than the header. Quote text that holds the separator.")
    values = dict(zip(names, cells, strict=False))
    if any("\n" in values.get(column, "").strip() for column in COLUMNS):
        raise ValueError("a cell runs over several lines. Is a closing quote missing?")
    file = values.get("file", "").strip().replace("\\", "/")
    label, location, fold = (tidy(values.get(column, "")) for column in COLUMNS[1:])
    if not file or not label:
        raise ValueError(f"the {'label' if file else 'file'} is empty.")
    return Row(number, file, label, location, _fold(fold))


def read(path: Path) -> list[Row]:
    """The manifest's rows, or an error that names each bad one and its cause."""
    if path.stat().st_size > MOST_BYTES:
        raise SoundsceneError(f"{path} is larger than {MOST_BYTES >> 20} MB, the limit.")
    rows, faults, number = [], [], 0
    try:
        text = path.read_text("utf-8-sig")
        if text.count("\n") > MOST_CLIPS + _HEADER_WITHIN:
            raise ValueError(f"it has over {MOST_CLIPS:,} rows, the limit")
        separator, header, names = _find_header(text)
        _check_header(names)
        for number, cells in enumerate(_rows(text, separator), 1):
            if number <= header or not "".join(cells).strip():
                continue
            if cells[0].strip().lower() == names[0] and [tidy(c).lower() for c in cells] == names:
                continue  # the header again, where two lists were joined
            try:
                rows.append(_parse(number, cells, names))
            except ValueError as error:
                faults.append(f"row {number}: {error}")
    except UnicodeDecodeError:
        raise SoundsceneError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except csv.Error as error:
        raise SoundsceneError(f"{path}, row {number + 1}: {error}. Is a quote left open?") from None
    except ValueError as error:
        raise SoundsceneError(f"{path}: {error}.") from None
    if faults or not rows:
        raise SoundsceneError(f"{path} cannot be used:{listing(faults or ['it lists no clips.'])}")
    return rows
