"""Labels for a folder whose manifest gives none: from label files, and from class folders."""

import posixpath

import pandas as pd

from soundscene.audio import ranges
from soundscene.common.errors import listing
from soundscene.common.progress import say
from soundscene.data import folders, manifest, subfolders
from soundscene.data.annotations import Annotations


def _folders_are_classes(annotated: set[str], plain: list[str], labels: pd.Series) -> bool:
    """Otherwise they are sites, where only some recordings have been annotated."""
    names = {manifest.tidy(part).casefold() for name in plain for part in name.split("/")[:-1]}
    some_are_labels = bool(names & set(labels.str.casefold()))
    return some_are_labels or (bool(names) and not any("/" in name for name in annotated))


def _sites(files: list[str]) -> tuple[list[str], list[str]]:
    """Each file's fold and site. The site is the first of its folders that not all files share."""
    paths, folds = [name.split("/")[:-1] for name in files], [""] * len(files)
    if all(paths) and subfolders.are_splits(parts[0] for parts in paths):
        folds = [manifest.parse_fold(parts.pop(0)) for parts in paths]
    depth = len(posixpath.commonprefix(paths))
    if all(len(parts) == depth for parts in paths):
        return folds, [""] * len(files)
    return folds, ["/".join(parts[: depth + 1]) or "." for parts in paths]


def read(contents: folders.Contents, recordings: list[str], found: Annotations) -> pd.DataFrame:
    """The marks of these recordings, with ``location`` and ``fold``."""
    marked = found.marks[found.marks.file.isin(recordings)].assign(location="", fold="")
    plain = [name for name in recordings if name not in found.recordings]
    if len(marked):
        say(f"Label files mark {marked.file.nunique()} recording(s). Unmarked sound is not used.")

    if plain and (marked.empty or _folders_are_classes(found.recordings, plain, marked.label)):
        whole = subfolders.read(contents, plain).assign(location="", **ranges.WHOLE._asdict())
        return pd.concat([whole, marked]) if len(marked) else whole
    if plain:
        say(f"{len(plain)} recording(s) have no label file, and are unused:{listing(plain, 3)}")
    folds, sites = _sites(marked.file.tolist())
    if any(sites):
        say(f"These folders are taken as the locations:{listing(sorted(set(sites)), 5)}")
    return marked.assign(location=sites, fold=folds)
