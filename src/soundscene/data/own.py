"""A user's folder: one subfolder a class, label files beside long recordings, or a manifest."""

import collections
import posixpath
from pathlib import Path

import numpy as np
import pandas as pd

from soundscene.audio import ranges
from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.progress import say
from soundscene.data import annotations, folders, layout, manifest, marks, sheets
from soundscene.data.annotations import Annotations

MOST_CLASSES = 1000
#: A table of such a name is meant as the manifest, so it is never passed over.
_MANIFEST_NAMES = ("manifest", "label", "meta", "annotation")
_OTHER_LISTS = (".csv", ".tsv", ".json", ".jsonl", ".parquet", *sheets.WORKBOOKS)


def _find_manifest(folder: Path, others: list[str]) -> tuple[Path, list[manifest.Row]] | None:
    """The one table at the top of the folder that lists clips. ``manifest.csv`` beats any other."""
    tables = sheets.tables(others)
    tables = [name for name in tables if name.lower() == "manifest.csv"] or tables
    found = {name: rows for name in tables if (rows := manifest.read(folder / name))}
    if len(found) > 1:
        raise SoundsceneError(
            f"Several tables in {folder} list clips. Join them, or save the right one as "
            f"manifest.csv:{listing(found)}"
        )
    for name, rows in found.items():
        if not name.lower().startswith("manifest"):
            say(f"Reading {name} as the manifest.")
        return folder / name, rows

    for name in (name for name in others if name not in tables):
        stem, suffix = posixpath.splitext(posixpath.basename(name).lower())
        is_a_list = suffix in _OTHER_LISTS and stem in ("labels", "metadata")
        if is_a_list or stem.startswith("manifest"):
            raise SoundsceneError(
                f"{folder / name} would be ignored. Save its clips' labels as manifest.csv at the "
                "top of the folder, or move it away."
            )
    for name in tables:
        is_note = name.lower().endswith(".txt") and not name.lower().startswith("manifest")
        if name.lower().startswith(_MANIFEST_NAMES) and not is_note:
            raise SoundsceneError(
                f"{folder / name}: no header names the columns file and label. Add one or, if "
                "this table does not list the clips, move it out of the folder."
            )
        say(f"{name} is ignored: no header in it names the columns file and label.")
    return None


def _match(path: Path, rows: list[manifest.Row], recordings: list[str]) -> list[manifest.Row]:
    """The rows, each with its recording's name as it is on disk."""
    exact = set(recordings)
    by_path, by_name = collections.defaultdict(list), collections.defaultdict(list)
    for recording in recordings:
        by_path[folders.loosely(recording)].append(recording)
        # Many lists leave out the folder, or the suffix too.
        name = folders.loosely(posixpath.basename(recording))
        by_name[name].append(recording)
        by_name[posixpath.splitext(name)[0]].append(recording)

    matched, whole = [], dict[str, manifest.Row]()
    faults, inside = [], f"{path.parent.absolute().as_posix()}/"
    for row in rows:
        name = posixpath.normpath(row.file).removeprefix(inside)
        loose = folders.loosely(name)
        matches = [name] if name in exact else by_path[loose] or by_name[loose]
        if len(matches) != 1:
            cause = "matches several files" if matches else "is not a recording inside the folder"
            faults.append(f"row {row.number}: {row.file} {cause}.")
        elif row.end == np.inf and (first := whole.setdefault(matches[0], row)) is not row:
            faults.append(f"row {row.number}: {row.file} is already in row {first.number}.")
        else:
            matched.append(row._replace(file=matches[0]))
    if any(row.location for row in rows):
        blank = [row.number for row in rows if not row.location]
        faults += [f"row {n}: the location is empty or NA, but other rows have one." for n in blank]
    # Evaluation clips can be marked alone, leaving the folds to be drawn.
    if any(row.fold.isdecimal() for row in rows):
        blank = [
            row.number for row in rows if not row.fold.isdecimal() and row.fold != "evaluation"
        ]
        faults += [f"row {n}: the fold is empty or no number, but others have one." for n in blank]
    if faults:
        raise SoundsceneError(f"{path} cannot be used:{listing(faults)}")
    return matched


def _from_manifest(
    path: Path, rows: list[manifest.Row], found: folders.Contents, marked: Annotations
) -> pd.DataFrame:
    listed = pd.DataFrame(_match(path, rows, found.recordings))
    listed["origin"] = "row " + listed.pop("number").astype(str)
    if unlisted := sorted(set(found.recordings) - set(listed.file)):
        say(f"{len(unlisted)} recordings are not in {path.name}, and unused:{listing(unlisted, 3)}")
    if rows[0].label:
        return listed

    say(f"{path.name} has no column of labels, so the folders or label files give them.")
    if marked.label_files and (listed.end < np.inf).any():
        raise SoundsceneError(f"Both {path} and label files give ranges. Keep them in one place.")
    labelled = layout.read(found, sorted(set(listed.file)), marked)
    given = [column for column in ("location", "fold") if listed[column].any()]
    given += [] if marked.label_files else ["start", "end", "origin"]
    return labelled.drop(columns=given).merge(listed[["file", *given]])


def _from_layout(folder: Path, found: folders.Contents, marked: Annotations) -> pd.DataFrame:
    if found.unreadable:
        lines = [f"{name}: {cause}" for name, cause in found.unreadable.items()]
        raise SoundsceneError(
            f"Clips, or a whole class, would be lost from {folder}. Mend or remove these:"
            f"{listing(lines)}"
        )
    if unused := sorted(name for name in set(found.others) - marked.label_files if "/" in name):
        say(f"{len(unused)} file(s) are not recordings of a known format:{listing(unused, 3)}")
    with_recordings = {name.partition("/")[0] for name in found.recordings}
    if lost := {name.partition("/")[0] for name in unused} - with_recordings:
        say(f"These folders hold no recording, so they are not classes:{listing(sorted(lost))}")
    clips = layout.read(found, found.recordings, marked)
    if found.aliases:
        lines = [f"{link} is {first or '.'}" for link, first in found.aliases.items()]
        say(f"These links lead to folders that are read already, and are skipped:{listing(lines)}")
    return clips


def _refuse_two_spellings(clips: pd.DataFrame, column: str) -> None:
    spellings = clips.drop_duplicates(column)
    clashing = spellings[spellings[column].str.casefold().duplicated(keep=False)]
    if len(clashing):
        raise SoundsceneError(
            f"These {column}s differ only in letter case. Spell them alike if they are the same, "
            f"and clearly apart if not:{listing(clashing.origin + ': ' + clashing[column])}"
        )


def held_out(folds: pd.Series) -> pd.Series:
    """The test clips. A user's validation clips serve as those if there are no others."""
    return folds == ("evaluation" if (folds == "evaluation").any() else "validation")


def _roles(folds: pd.Series) -> dict[str, np.ndarray]:
    """A column of ``train`` and ``test`` for each numbered fold, and for ``final``."""
    tested = held_out(folds)
    if tested.all():
        raise SoundsceneError("Every clip is marked for testing, so none is left to train on.")
    roles = {}
    for fold in sorted(filter(str.isdecimal, set(folds)), key=int):
        roles[f"fold{fold}"] = np.select([tested, folds == fold], ["", "test"], "train")
    return roles | {"final": np.where(tested, "test", "train")}


def list_clips(folder: Path, table: str | None = None) -> pd.DataFrame:
    """``file``, ``label``, ``location``, ``fold`` and ``origin``. ``table`` names a manifest."""
    found = folders.scan(folder) if folder.is_dir() else folders.Contents()
    if not found.recordings:
        causes = [f"{name}: {cause}" for name, cause in found.unreadable.items()]
        raise SoundsceneError(
            f"There are no recordings of a known format in {folder}.{listing(causes)}"
        )
    label_files = annotations.find(folder, found)
    others = [name for name in found.others if name not in label_files]
    listed = _find_manifest(folder, [table] if table else others)
    if table and not listed:
        raise SoundsceneError(f"{folder / table} is neither a folder nor a table of clips.")
    if listed and listed[1][0].label and label_files:
        say(f"{listed[0].name} gives the labels, so {len(label_files)} label file(s) are not read.")
        label_files = {}
    marked = annotations.read(folder, found, label_files)
    rows = _from_manifest(*listed, found, marked) if listed else _from_layout(folder, found, marked)
    if rows.empty:
        raise SoundsceneError(f"The label files in {folder} mark no stretch of sound.")
    clips = marks.as_clips(rows)
    if garbled := [name for name in clips.file if name != name.encode(errors="replace").decode()]:
        raise SoundsceneError(f"These names are not valid UTF-8. Rename them:{listing(garbled)}")
    _refuse_two_spellings(clips, "label")
    _refuse_two_spellings(clips, "location")
    return clips


def read(folder: Path) -> pd.DataFrame:
    """The clips to train on, sorted by file. Without folds, ``final`` is the only split given."""
    clips = list_clips(folder)
    classes = clips.label.nunique()
    if not 2 <= classes <= MOST_CLASSES:
        raise SoundsceneError(f"{folder} has {classes} class(es); 2 to {MOST_CLASSES} are needed.")
    if not clips.location.any():
        say(
            "No locations are given, so each recording counts as its own unless it shares sound "
            "with another. If several come from one place, the scores will be too high: say which "
            "in a manifest.csv."
        )
    kept = clips[["file", "label", "location"]].assign(**_roles(clips.fold))
    # A whole file is named by its path. A range needs its row too.
    if (is_a_range := clips.file.map(ranges.is_a_range)).any():
        kept["origin"] = clips.origin.where(is_a_range, "")
    return kept
