"""A manifest: the table that gives each clip's label, location and fold, and any range."""

import collections
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from soundscene.audio import ranges
from soundscene.common.errors import SoundsceneError, listing, suggest
from soundscene.common.progress import say
from soundscene.data import marks, sheets

#: The names of each column, without spaces or punctuation. A name before a semicolon beats those
#: after it, so that ``category`` is the label where ``target`` holds its number.
_COLUMNS = {
    "file": "file; filename filepath fname path relativepath audiofile audiopath audiofilename "
    "soundfile wavfile slicefilename files; audio wav recording clip",
    "label": "label; class category scene scenelabel classname labels; target species",
    "location": "location; site place speaker locationid siteid placeid speakerid sitename "
    "locationname locations loc; identifier",
    "fold": "fold; folds split set subset partition",
    "start": "start; starttime starttimes starts startsec startsecs startseconds begin begintime "
    "begintimes onset from tmin",
    "end": "end; endtime endtimes ends endsec endsecs endseconds stop stoptime offset to tmax",
}
#: To ignore a column with one of these words in its name could let a location leak across folds.
_LOOKALIKES = {
    "location": r"locat\w*|loc|loaction|lcoation|(site|place|speaker)(s|id)?",
    "fold": r"folds?|flod|split|set|subset|partition",
}
_TIME_RANGE = r"(start|begin|end|stop|onset|offset)(time|sec|secs|ms|s)?|tmin|tmax"
#: What R, pandas, databases and Excel write where a value is missing.
_MISSING = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
_SPLITS = {
    "development": ("train", "training", "dev", "development"),
    "validation": ("val", "valid", "validation"),
    "evaluation": ("evaluation", "eval", "evaluate", "test", "testing"),
}
_FOLD_NUMBER = re.compile(r"(?:fold[ _-]?)?([0-9]{1,4})(?:[.,]0{1,2})?")
#: A terminal's colour codes, and other codes that show nothing.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    file: str
    label: str  # nothing if the manifest has no such column
    location: str
    fold: str  # a whole number, "development", "validation", "evaluation" or nothing
    start: float  # seconds; a whole file is from 0 to infinity
    end: float


def tidy(text: str) -> str:
    """Text without stray spaces or invisible codes, and with each accent in one form."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def parse_fold(text: str) -> str:
    word = text.lower()
    if number := _FOLD_NUMBER.fullmatch(word):
        return str(int(number[1]))
    for split, words in _SPLITS.items():
        if re.sub(r"[ _-]?(set|data|audio|clips|files|wavs?|recordings)$", "", word) in words:
            return split
    choices = ["a whole number", "train", "test", "evaluation"]
    raise ValueError(f"the fold is {text!r}. {suggest(text, choices)}")


def names_a_split(text: str) -> bool:
    try:
        parse_fold(text)
    except ValueError:
        return False
    return not text.isdecimal()  # a folder named 2024 is a year, or a class


def bare(name: str) -> str:
    return re.sub(r"[\W_]", "", tidy(name).lower())


def _candidates(column: str, header: list[str]) -> list[int]:
    """The positions of the header's best names for ``column``."""
    for names in _COLUMNS[column].split(";"):
        if found := [n for n, cell in enumerate(header) if bare(cell) in names.split()]:
            return found
    return []


def _is_header(cells: list[str]) -> bool:
    """A header names the file, and something about it. A table of predictions is no manifest."""
    named = {column for column in _COLUMNS if _candidates(column, cells)} - {"start", "end"}
    return named > {"file"} and "probability" not in map(bare, cells)


def _positions(header: list[str]) -> dict[str, int]:
    """Where each column that the manifest has stands."""
    positions = {}
    for column in _COLUMNS:
        first, *others = _candidates(column, header) or [-1]
        if others:
            raise ValueError(
                f"two columns could be the {column}: {header[first]!r} and {header[others[0]]!r}. "
                f"Name just one of them {column}"
            )
        if first >= 0:
            positions[column] = first

    if ("start" in positions) != ("end" in positions):
        name = tidy(header[positions.get("start", positions.get("end", 0))])
        raise ValueError(
            f"the column {name!r} gives half of a time range. Add the other half, as start or "
            f"end, or name the column {'note_' + name!r} to ignore it"
        )

    ignored = [tidy(cell) for n, cell in enumerate(header) if n not in positions.values()]
    ignored = [name for name in ignored if name]
    for name in (name for name in ignored if not name.lower().startswith("note_")):
        remedy = f"{'note_' + name!r} to ignore it"
        words = re.findall("[a-z]+", name.lower())
        in_time = any(re.fullmatch(_TIME_RANGE, word) for word in words) and "date" not in words
        if in_time and "start" not in positions:
            raise ValueError(
                f"the column {name!r} gives a time range. Name such columns start and end, with "
                f"seconds or h:mm:ss in them, or name this one {remedy}"
            )
        if bare(name) in _COLUMNS["fold"].split():
            raise ValueError(
                f"the column {name!r} would be ignored beside the fold, and its test clips trained "
                f"on. Write test in their fold, and name this column {remedy}"
            )
        for column, pattern in _LOOKALIKES.items():
            if column not in positions and any(re.fullmatch(pattern, word) for word in words):
                raise ValueError(
                    f"the column {name!r} would be ignored. Name it {column} to use it, or {remedy}"
                )
    if ignored:
        say(f"The manifest's other columns are ignored: {', '.join(ignored)}.")
    return positions


def _range(start: str, end: str) -> ranges.Range:
    if {start, end} <= {"", *_MISSING}:
        return ranges.WHOLE
    stretch = ranges.Range(marks.seconds(start), marks.seconds(end))
    if stretch.end <= stretch.start:
        raise ValueError(f"its end, {end}, is not after its start, {start}.")
    return stretch


def _parse(number: int, cells: list[str], positions: dict[str, int]) -> Row:
    values = dict.fromkeys(_COLUMNS, "")
    values |= {column: cells[n].strip() for column, n in positions.items() if n < len(cells)}
    if any("\n" in value for value in values.values()):
        raise ValueError("a cell runs over several lines. Is a closing quote missing?")
    file = values["file"].replace("\\", "/")
    label, location, fold = tidy(values["label"]), tidy(values["location"]), tidy(values["fold"])
    if not file:
        raise ValueError("the file is empty.")
    if "label" in positions and not label:
        raise ValueError("the label is empty.")
    if label in _MISSING:
        raise ValueError(f"the label is missing ({label}). Give it one, or remove the row.")
    location = "" if location in (*_MISSING, "None") else location
    fold = parse_fold(fold) if fold and fold not in _MISSING else ""
    return Row(number, file, label, location, fold, *_range(values["start"], values["end"]))


def read(path: Path) -> list[Row] | None:
    """The manifest's rows, or an error that names each bad one. None if it is some other table."""
    if not (sheet := sheets.read(path, _is_header)):
        return None
    header_number, (header, *body) = sheet
    try:
        positions = _positions(header)
    except ValueError as error:
        raise SoundsceneError(f"{path}: {error}.") from None

    # An unquoted separator pushes the rest of its row one cell to the right.
    named = 1 + max(n for n, name in enumerate(header) if name.strip())
    widths = collections.Counter(len(cells) for cells in body if cells)
    usual_width = max(len(header), *(width for width, _ in widths.most_common(1)), 0)
    last_is_ignored = named - 1 not in positions.values()

    rows, faults, bare_header = [], [], list(map(bare, header))
    for number, cells in enumerate(body, header_number + 1):
        if not "".join(cells).strip():
            continue
        if bare(cells[0]) == bare_header[0] and list(map(bare, cells)) == bare_header:
            continue  # the header again, where two lists were joined
        try:
            if "".join(cells[named:]).strip() or (last_is_ignored and len(cells) > usual_width):
                raise ValueError(
                    "it has more cells than the header. Quote text that holds the separator."
                )
            rows.append(_parse(number, cells, positions))
        except ValueError as error:
            faults.append(f"row {number}: {error}")
    columns = [positions[column] for column in ("start", "end") if column in positions]
    times = "".join(cells[n] for cells in body for n in columns if n < len(cells))
    if "," in times and "." in times:
        faults.append("its times have both points and commas. Leave out any thousands separator.")
    if faults or not rows:
        raise SoundsceneError(f"{path} cannot be used:{listing(faults or ['it lists no clips.'])}")
    return rows
