"""Label files beside recordings: Audacity's exported labels, and Raven's selection tables."""

import collections
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.progress import say
from soundscene.data import folders, manifest, marks, raven, sheets

#: The number of a label file's first row, and the cells from there on.
Sheet = tuple[int, list[list[str]]]


class Mark(NamedTuple):
    file: str
    label: str
    start: float
    end: float
    origin: str


class Annotations(NamedTuple):
    marks: pd.DataFrame  # as marks.py describes
    recordings: set[str]  # that have a label file, even an empty one
    label_files: set[str]


def candidates(names: list[str]) -> list[str]:
    """Those of a folder's files that could be label files."""
    return [name for name in names if name.lower().endswith(".txt")]


def _is_audacitys(cells: list[str]) -> bool:
    """A start, an end and perhaps a label. A table of more numbers is something else."""
    times = [marks.is_time(cell) for cell in cells]
    return times[:2] == [True, True] and times[2:4] != [True, True]


def _could_be_audacitys(cells: list[str]) -> bool:
    """A first label with one bad time is a fault to name, and no title to pass over."""
    has_a_time = any(map(marks.is_time, cells[:2])) and "\t" not in "".join(cells)
    return _is_audacitys(cells) or (len(cells) > 2 and has_a_time)


def _first_row(cells: list[str]) -> bool:
    return raven.is_header(cells) or _is_audacitys(cells)


class _Recordings:
    """Finds the recording that a label file is about."""

    def __init__(self, names: list[str]) -> None:
        self._by_path, self._by_name = collections.defaultdict(list), collections.defaultdict(list)
        for name in names:
            loose = folders.loosely(name)
            self._by_path[loose].append(name)
            self._by_path[posixpath.splitext(loose)[0]].append(name)
            self._by_name[posixpath.basename(loose)].append(name)

    def beside(self, label_file: str, *, any_ending: bool = False) -> list[str]:
        """walk.wav for walk.txt and walk.wav.txt, and with ``any_ending`` for walk.Table.1.txt."""
        stem, ending = posixpath.splitext(folders.loosely(label_file))
        while any_ending and ending and stem not in self._by_path:
            stem, ending = posixpath.splitext(stem)
        return self._by_path.get(stem, [])

    def named(self, path: str, label_file: str) -> str | None:
        """The recording that a path on some other machine means. Recorders reuse their names."""
        wanted = folders.loosely(path).split("/")[::-1]

        def nearness(name: str) -> tuple[int, bool]:
            shared = posixpath.commonprefix([wanted, folders.loosely(name).split("/")[::-1]])
            return len(shared), posixpath.dirname(name) == posixpath.dirname(label_file)

        found = sorted(self._by_name.get(wanted[0], []), key=nearness, reverse=True)
        if len(found) > 1 and nearness(found[0]) == nearness(found[1]):
            raise ValueError(f"{path} could be {found[0]} or {found[1]}.")
        return found[0] if found else None


def _only(recordings: list[str]) -> str:
    if not recordings:
        raise ValueError("no recording beside it has its name.")
    first, *others = recordings
    if others:
        raise ValueError(f"it could be about {first} or {others[0]}. Name it {first}.txt.")
    return first


def _of_audacity(name: str, first_row: int, cells: list[list[str]], file: str) -> Iterator[Mark]:
    for number, row in enumerate(cells, first_row):
        # A line that starts with a backslash gives the frequencies of the label above it.
        if not "".join(row).strip() or row[0].strip() == "\\":
            continue
        try:
            start, end = (marks.seconds(cell) for cell in [*row, ""][:2])
        except ValueError as error:
            raise ValueError(f"row {number}: {error}") from None
        yield Mark(file, " ".join(row[2:]), start, end, f"{name}, row {number}")


def _seconds_of(path: Path) -> float:
    from soundscene.audio import decoding

    with decoding.opened(path) as sound:
        return round(sum(map(len, sound.blocks)) / sound.rate, 3)


def _of_raven(
    folder: Path, name: str, selections: list[raven.Selection], recordings: _Recordings
) -> Iterator[Mark]:
    is_about_one = len({selection.first_file for selection in selections}) == 1
    for row, label, start, seconds, first_file, last_file in selections:
        file = recordings.named(first_file, name)
        if file is None and is_about_one:  # it names none, or one that was renamed since
            file = _only(recordings.beside(name, any_ending=True))
        if file is None:
            raise ValueError(f"row {row}: its recording {first_file} is not in the folder.")
        end, origin = round(start + seconds, 3), f"{name}, row {row}"
        if posixpath.basename(last_file or first_file) == posixpath.basename(first_file):
            yield Mark(file, label, start, end, origin)
        elif last := recordings.named(last_file, name):
            length = _seconds_of(folder / file)
            yield Mark(file, label, start, length, origin)
            yield Mark(last, label, 0.0, round(end - length, 3), origin)
        else:
            raise ValueError(f"row {row}: its recording {last_file} is not in the folder.")


def find(folder: Path, contents: folders.Contents) -> dict[str, Sheet]:
    """The label files among a folder's files, with their cells."""
    recordings, found = _Recordings(contents.recordings), {}
    for name in candidates(contents.others):
        if not (sheet := sheets.read(folder / name, _first_row)):
            continue
        if raven.is_header(sheet[1][0]):
            found[name] = sheet
        elif recordings.beside(name):
            found[name] = sheets.read(folder / name, _could_be_audacitys) or sheet
        else:
            say(f"{name} looks like Audacity's labels, but no recording beside it has that name.")
    return found


def _marks(folder: Path, name: str, sheet: Sheet, recordings: _Recordings) -> list[Mark]:
    if raven.is_header(sheet[1][0]):
        return list(_of_raven(folder, name, list(raven.selections(name, *sheet)), recordings))
    return list(_of_audacity(name, *sheet, _only(recordings.beside(name))))


def _usable(found: list[Mark]) -> pd.DataFrame:
    table = pd.DataFrame(found, columns=Mark._fields)
    faults = [f"{m.origin}: it ends before it starts." for m in found if m.end < m.start]
    faults += [f"{m.origin}: is a closing quote missing?" for m in found if "\n" in m.label]
    if faults:
        raise SoundsceneError(f"These labels cannot be used:{listing(faults)}")
    table["label"] = table.label.map(manifest.tidy).astype(str)
    skipped = {
        "mark a point, and no stretch of sound": table.start == table.end,
        "have no text": table.label == "",
        "say unknown or silence, which are no scenes": table.label.isin(["unknown", "silence"]),
    }
    for reason, rows in skipped.items():
        if rows.any():
            say(f"{rows.sum()} unused label(s) {reason}:{listing(table.origin[rows], 3)}")
    return table[~pd.DataFrame(skipped).any(axis=1)]


def read(folder: Path, contents: folders.Contents, label_files: dict[str, Sheet]) -> Annotations:
    """All the marks in what `find` has found."""
    recordings, found, faults = _Recordings(contents.recordings), list[Mark](), []
    annotated: set[str] = set()
    for name, sheet in label_files.items():
        annotated.update(recordings.beside(name, any_ending=True))
        try:
            found += _marks(folder, name, sheet, recordings)
        except ValueError as error:
            faults.append(f"{name}: {error}")
    if faults:
        raise SoundsceneError(f"These label files cannot be used:{listing(faults)}")
    return Annotations(_usable(found), annotated | {mark.file for mark in found}, set(label_files))
