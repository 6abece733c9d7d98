"""A user's folder: one subfolder a class, or a manifest."""

import collections
import posixpath
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.progress import say
from soundscene.data import folders, manifest, sheets, subfolders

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


def _loosely(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def _match(path: Path, rows: list[manifest.Row], recordings: list[str]) -> dict[str, manifest.Row]:
    """The row of each recording that the manifest lists."""
    exact = set(recordings)
    by_path, by_name = collections.defaultdict(list), collections.defaultdict(list)
    for recording in recordings:
        by_path[_loosely(recording)].append(recording)
        # Many lists leave out the folder, or the suffix too.
        name = _loosely(posixpath.basename(recording))
        by_name[name].append(recording)
        by_name[posixpath.splitext(name)[0]].append(recording)

    matched: dict[str, manifest.Row] = {}
    faults, inside = [], f"{path.parent.absolute().as_posix()}/"
    for row in rows:
        name = posixpath.normpath(row.file).removeprefix(inside)
        matches = [name] if name in exact else by_path[_loosely(name)] or by_name[_loosely(name)]
        if len(matches) != 1:
            cause = "matches several files" if matches else "is not a recording inside the folder"
            faults.append(f"row {row.number}: {row.file} {cause}.")
        elif (first := matched.setdefault(matches[0], row)) is not row:
            faults.append(f"row {row.number}: {row.file} is already in row {first.number}.")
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


def _from_manifest(path: Path, rows: list[manifest.Row], found: folders.Contents) -> pd.DataFrame:
    matched = _match(path, rows, found.recordings)
    if unlisted := [name for name in found.recordings if name not in matched]:
        say(f"{len(unlisted)} recordings are not in {path.name}, and unused:{listing(unlisted, 3)}")
    clips = pd.DataFrame(matched.values()).assign(file=list(matched))
    clips["origin"] = "row " + clips.pop("number").astype(str)
    clips = clips.sort_values("file", ignore_index=True)
    if not rows[0].label:
        say(f"{path.name} has no column of labels, so the folders give them.")
        by_folder = subfolders.read(found, clips.file.tolist())
        clips["label"] = by_folder.label
        clips["fold"] = clips.fold if clips.fold.any() else by_folder.fold
    return clips


def _from_subfolders(folder: Path, found: folders.Contents) -> pd.DataFrame:
    if found.unreadable:
        lines = [f"{name}: {cause}" for name, cause in found.unreadable.items()]
        raise SoundsceneError(
            f"Clips, or a whole class, would be lost from {folder}. Mend or remove these:"
            f"{listing(lines)}"
        )
    if unused := sorted(name for name in found.others if "/" in name):
        say(f"{len(unused)} file(s) are not recordings of a known format:{listing(unused, 3)}")
    with_recordings = {name.partition("/")[0] for name in found.recordings}
    if lost := {name.partition("/")[0] for name in unused} - with_recordings:
        say(f"These folders hold no recording, so they are not classes:{listing(sorted(lost))}")
    clips = subfolders.read(found, found.recordings).assign(location="")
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
    """``file``, ``label``, ``location`` and ``fold``. ``table`` names the manifest to use."""
    found = folders.scan(folder) if folder.is_dir() else folders.Contents()
    if not found.recordings:
        causes = [f"{name}: {cause}" for name, cause in found.unreadable.items()]
        raise SoundsceneError(
            f"There are no recordings of a known format in {folder}.{listing(causes)}"
        )
    listed = _find_manifest(folder, [table] if table else found.others)
    if table and not listed:
        raise SoundsceneError(f"{folder / table} is neither a folder nor a table of clips.")
    clips = _from_manifest(*listed, found) if listed else _from_subfolders(folder, found)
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
            "No locations are given, so each file counts as its own unless it shares sound with "
            "another. If several come from one place, the scores will be too high: say which in "
            "a manifest.csv."
        )
    return clips[["file", "label", "location"]].assign(**_roles(clips.fold))
