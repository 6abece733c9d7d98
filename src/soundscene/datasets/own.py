"""A user's folder: one subfolder a class, or a manifest."""

import collections
import posixpath
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from soundscene.datasets import folders, manifest
from soundscene.errors import SoundsceneError, listing
from soundscene.progress import say

MOST_CLASSES = 1000


def _from_subfolders(folder: Path, found: list[str], others: list[str]) -> pd.DataFrame:
    if loose := [name for name in found if "/" not in name]:
        raise SoundsceneError(
            f"These recordings in {folder} have no class. Move each into a subfolder named after "
            f"its class, or list all in a {folders.MANIFEST}:{listing(loose)}"
        )
    if unread := [name for name in others if name.lower().startswith("manifest")]:
        raise SoundsceneError(
            f"{folder / unread[0]} would be ignored. Save it as {folders.MANIFEST}, or remove it."
        )
    if unused := sorted(name for name in others if "/" in name):
        say(f"{len(unused)} file(s) are not recordings of a known format:{listing(unused, 3)}")
    if lost := {n.partition("/")[0] for n in unused} - {n.partition("/")[0] for n in found}:
        say(f"These folders hold no recording, so they are not classes:{listing(sorted(lost))}")
    labels = [manifest.tidy(name.partition("/")[0]) for name in found]
    where = [f"folder {name.partition('/')[0]}" for name in found]
    return pd.DataFrame({"file": found, "label": labels, "location": "", "fold": "", "at": where})


def _from_manifest(path: Path, found: list[str]) -> pd.DataFrame:
    def loosely(name: str) -> str:  # as Windows and macOS compare names
        return unicodedata.normalize("NFC", name).casefold()

    exact, similar = set(found), collections.defaultdict(list)
    for name in found:
        similar[loosely(name)].append(name)
    rows: dict[str, manifest.Row] = {}
    faults, inside = [], f"{path.parent.absolute().as_posix()}/"
    for row in manifest.read(path):
        name = posixpath.normpath(row.file).removeprefix(inside)
        matches = [name] if name in exact else similar.get(loosely(name), [])
        if len(matches) != 1:
            cause = "matches several files" if matches else "is not a recording inside the folder"
            faults.append(f"row {row.number}: {row.file} {cause}.")
        elif (first := rows.setdefault(matches[0], row)) is not row:
            faults.append(f"row {row.number}: {row.file} is already in row {first.number}.")
    for column in ("location", "fold"):
        # Evaluation clips can be marked alone, leaving the folds to be drawn.
        if any(getattr(row, column) not in ("", "evaluation") for row in rows.values()):
            blank = [row.number for row in rows.values() if not getattr(row, column)]
            faults += [f"row {n}: the {column} is empty, but other rows have one." for n in blank]
    if faults:
        raise SoundsceneError(f"{path} cannot be used:{listing(faults)}")
    if unlisted := [name for name in found if name not in rows]:
        say(f"{len(unlisted)} recordings are not in {path.name}, and unused:{listing(unlisted, 3)}")
    table = pd.DataFrame(rows.values()).assign(file=list(rows))
    return table.assign(at="row " + table.number.astype(str)).sort_values("file")


def _refuse_two_spellings(clips: pd.DataFrame, column: str) -> None:
    spellings = clips.drop_duplicates(column)
    clashing = spellings[spellings[column].str.casefold().duplicated(keep=False)]
    if len(clashing):
        lines = [f"{at}: {text}" for at, text in zip(clashing["at"], clashing[column], strict=True)]
        raise SoundsceneError(
            f"These {column}s differ only in letter case. Spell them alike if they are the same, "
            f"and clearly apart if not:{listing(lines)}"
        )


def read(folder: Path) -> pd.DataFrame:
    """The folder's clips, sorted by file. Without folds, ``final`` is the only split given."""
    others: list[str] = []
    if not folder.is_dir() or not (found := folders.recordings(folder, others)):
        raise SoundsceneError(f"There are no recordings of a known format in {folder}.")
    path = folders.manifest(folder)
    clips = _from_manifest(path, found) if path else _from_subfolders(folder, found, others)
    _refuse_two_spellings(clips, "label")
    _refuse_two_spellings(clips, "location")
    if not 2 <= (classes := clips.label.nunique()) <= MOST_CLASSES:
        raise SoundsceneError(f"{folder} has {classes} class(es); 2 to {MOST_CLASSES} are needed.")
    if (clips.location == "").any():
        clips["location"] = clips.file
        say(
            "No locations are given, so each file counts as its own. If several come from one "
            "place or recording, the scores will be too high: say which in a manifest.csv."
        )
    held_out = clips.fold == "evaluation"
    for fold in sorted(set(clips.fold) - {"", "evaluation"}, key=int):
        clips[f"fold{fold}"] = np.select([held_out, clips.fold == fold], ["", "test"], "train")
    clips["final"] = np.where(held_out, "test", "train")
    return clips.drop(columns=["fold", "at"]).reset_index(drop=True)
