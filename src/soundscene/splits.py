"""Which clips train, validate and test each model. No location or sound is ever on two sides."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from soundscene import files
from soundscene.errors import SoundsceneError, listing
from soundscene.progress import say

MOST_DRAWN_FOLDS = 4
Phase = Literal["nonfull", "full"]


class Split(NamedTuple):
    """Row numbers in the table of clips."""

    train: list[int]
    validation: list[int]  # a part of train
    test: list[int]

    def fitted(self, phase: Phase) -> list[int]:
        """The clips that a model of this phase learns from."""
        return self.train if phase == "full" else sorted(set(self.train) - set(self.validation))


def write(path: Path, splits: dict[str, Split]) -> None:
    files.write_json(path, {name: split._asdict() for name, split in splits.items()})


def read(path: Path) -> dict[str, Split]:
    return {name: Split(**lists) for name, lists in files.read_json(path).items()}


def _groups(clips: pd.DataFrame) -> np.ndarray:
    """A number for each clip, shared by all that a location or identical sound links to it."""
    from scipy.sparse import coo_array, csgraph

    places, sounds = pd.factorize(clips.location)[0], pd.factorize(clips.sound)[0] + len(clips)
    links = coo_array((np.ones(len(clips)), (places, sounds)), shape=(2 * len(clips),) * 2)
    return csgraph.connected_components(links, directed=False)[1][places]


def _untrained(labels: np.ndarray, roles: np.ndarray) -> set[str]:
    return set(labels[roles == "test"]) - set(labels[roles == "train"])


def _draw_folds(clips: pd.DataFrame, groups: np.ndarray) -> dict[str, np.ndarray]:
    from sklearn.model_selection import StratifiedGroupKFold

    rows, labels = np.flatnonzero(clips.final == "train"), clips.label.to_numpy()
    places = pd.Series(groups[rows]).groupby(labels[rows]).nunique()
    places = places.reindex(np.unique(labels), fill_value=0)
    if (places < 2).any():
        lines = (f"{label}: {count}" for label, count in places[places < 2].items())
        raise SoundsceneError(
            "Each class needs at least two locations, one to train on and one to test on; "
            f"duplicates count as one. These have too few:{listing(lines)}"
        )
    count = min(MOST_DRAWN_FOLDS, places.min())
    if count < MOST_DRAWN_FOLDS:
        thin = ", ".join(places.index[places < MOST_DRAWN_FOLDS])
        say(f"Drawing {count} folds, not {MOST_DRAWN_FOLDS}: too few locations of {thin}.")
    for seed in range(50):  # the draw is greedy, and can put all of a class in one fold
        drawing = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        folds: dict[str, np.ndarray] = {}
        with warnings.catch_warnings(action="ignore"):
            for train, test in drawing.split(rows, labels[rows], groups[rows]):
                roles = folds[f"fold{len(folds) + 1}"] = np.full(len(clips), "", "U5")
                roles[rows[train]], roles[rows[test]] = "train", "test"
        if all("test" in roles and not _untrained(labels, roles) for roles in folds.values()):
            return folds
    raise SoundsceneError("No folds keep every class in training. Add locations, or give folds.")


def _refuse_leaks(clips: pd.DataFrame, name: str, roles: np.ndarray) -> None:
    train, test = clips[roles == "train"], clips[roles == "test"]
    for column, cause in (("location", "a location"), ("sound", "identical audio")):
        pairs = test.merge(train.drop_duplicates(column), on=column, suffixes=("", "_trained"))
        if len(pairs):
            lines = map("{} (tested) and {} (trained on)".format, pairs.file, pairs.file_trained)
            raise SoundsceneError(
                f"Split {name} leaks: these clips share {cause}. Put them in one fold, or "
                f"leave the folds to be drawn:{listing(lines)}"
            )
    if missing := _untrained(clips.label.to_numpy(), roles):
        raise SoundsceneError(
            f"Split {name} tests classes that it has no training clips of. Each needs a "
            f"location in another fold:{listing(sorted(missing))}"
        )


def hold_out(labels: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    """Mark whole groups that hold about ``share`` of each class, but never all of one."""
    classes, groups = pd.factorize(labels, sort=True)[0], pd.factorize(groups)[0]
    total = np.bincount(classes)
    held, chosen = np.zeros_like(total), []
    members = pd.Series(classes).groupby(groups).indices
    shuffled = np.random.default_rng(0).permutation(len(members)).tolist()
    # Take groups while that comes nearer the share; then give any class left out its smallest.
    for fallback, order in enumerate([shuffled, sorted(shuffled, key=lambda g: len(members[g]))]):
        for group in order:
            present, counts = np.unique(classes[members[group]], return_counts=True)
            before, wanted = held[present], share * total[present]
            nearer = np.abs(before + counts - wanted).sum() < np.abs(before - wanted).sum()
            if (not before.all() if fallback else nearer) and all(before + counts < total[present]):
                held[present] += counts
                chosen.append(group)
        if held.all():
            break
    return np.isin(groups, chosen)


def make(
    clips: pd.DataFrame, folds: Literal["all"] | Sequence[int | str], share: float
) -> dict[str, Split]:
    """The chosen splits. ``clips`` includes the survey's ``sound``; ``share`` is to validate."""
    groups = _groups(clips)
    given = {name: clips[name].to_numpy() for name in clips if name.startswith("fold")}
    roles = {**(given or _draw_folds(clips, groups)), "final": clips.final.to_numpy()}
    names = list(roles) if folds == "all" else [f if f == "final" else f"fold{f}" for f in folds]
    if unknown := [name for name in names if name not in roles]:
        known = ", ".join(name.removeprefix("fold") for name in roles)
        raise SoundsceneError(f"folds: this dataset has no {unknown[0]}. Choose from: {known}.")
    splits = {}
    for name in map(str, names):
        _refuse_leaks(clips, name, roles[name])
        train, test = (np.flatnonzero(roles[name] == role) for role in ("train", "test"))
        validation = train[hold_out(clips.label.to_numpy()[train], groups[train], share)]
        splits[name] = Split(train.tolist(), validation.tolist(), test.tolist())
    return splits
