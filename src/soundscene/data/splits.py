"""Which clips train, validate and test each model. No location or sound is ever on two sides."""

import warnings
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from soundscene.common.errors import SoundsceneError, listing
from soundscene.common.progress import say
from soundscene.data import overlaps

MOST_DRAWN_FOLDS = 4
#: Non-full training holds out part of the training clips to validate on. Full training does not.
Phase = Literal["nonfull", "full"]
PHASES: tuple[Phase, Phase] = ("nonfull", "full")


class Split(NamedTuple):
    """Row numbers in the table of clips."""

    train: list[int]
    validation: list[int]  # a part of train
    test: list[int]

    def fitted(self, phase: Phase) -> list[int]:
        """The clips that a model of this phase learns from."""
        return self.train if phase == "full" else sorted(set(self.train) - set(self.validation))


def locations(clips: pd.DataFrame) -> np.ndarray:
    """Each clip's location, as the row number of the first clip that is linked to it.

    Clips are linked by the name of their location, where it is known, and by shared sound.
    """
    rows = pd.Series(np.arange(len(clips)))
    same_name = rows.groupby(clips.location.to_numpy()).transform("min")
    same_name = same_name.where(clips.location.to_numpy() != "", rows)
    same_sound = rows.groupby(clips.sound.to_numpy()).transform("min")
    return overlaps.connected(len(clips), np.r_[rows, rows], np.r_[same_name, same_sound])


def _untrained(labels: np.ndarray, roles: np.ndarray) -> set[str]:
    return set(labels[roles == "test"]) - set(labels[roles == "train"])


def _fold_count(labels: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> int:
    counts = pd.Series(groups[rows]).groupby(labels[rows]).nunique()
    counts = counts.reindex(np.unique(labels), fill_value=0)
    if (counts < 2).any():
        lines = (f"{label}: {count}" for label, count in counts[counts < 2].items())
        raise SoundsceneError(
            "Each class needs at least two locations, one to train on and one to test on; "
            f"clips that share sound count as one. These have too few:{listing(lines)}"
        )
    if counts.min() < MOST_DRAWN_FOLDS:
        thin = ", ".join(counts.index[counts < MOST_DRAWN_FOLDS])
        say(f"Drawing {counts.min()} folds, not {MOST_DRAWN_FOLDS}: too few locations of {thin}.")
    return min(MOST_DRAWN_FOLDS, counts.min())


def _draw_folds(clips: pd.DataFrame, groups: np.ndarray) -> dict[str, np.ndarray]:
    from sklearn.model_selection import StratifiedGroupKFold

    rows, labels = np.flatnonzero(clips.final == "train"), clips.label.to_numpy()
    count = _fold_count(labels, rows, groups)
    for seed in range(50):  # the draw is greedy, and can put all of a class in one fold
        drawing = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):
            drawn = list(drawing.split(rows, labels[rows], groups[rows]))
        folds = {}
        for number, (train, test) in enumerate(drawn, 1):
            roles = folds[f"fold{number}"] = np.full(len(clips), "", "U5")
            roles[rows[train]] = "train"
            roles[rows[test]] = "test"
        if all("test" in roles and not _untrained(labels, roles) for roles in folds.values()):
            return folds
    raise SoundsceneError("No folds keep every class in training. Add locations, or give folds.")


def _refuse_leaks(clips: pd.DataFrame, name: str, roles: np.ndarray) -> None:
    train, test = clips[roles == "train"], clips[roles == "test"]
    for column, cause in (("location", "a location"), ("copy", "identical audio")):
        known = train[train[column] != ""].drop_duplicates(column)
        pairs = test.merge(known, on=column, suffixes=("", "_trained"))
        if len(pairs):
            lines = map("{} (tested) and {} (trained on)".format, pairs.file, pairs.file_trained)
            raise SoundsceneError(
                f"Split {name} leaks: these clips share {cause}. Put them in one fold, or "
                f"leave the folds to be drawn:{listing(lines)}"
            )


def _without_overlaps(
    clips: pd.DataFrame, name: str, roles: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Given folds can hide an overlap that nobody knew of. Its training side is left unused."""
    overlapping = (roles == "train") & np.isin(groups, groups[roles == "test"])
    if overlapping.any():
        say(
            f"{name} does not train on these clips, as their location shares a stretch of sound "
            f"with its test clips:{listing(clips.file[overlapping], 5)}"
        )
    return np.where(overlapping, "", roles)


def _refuse_untrained(clips: pd.DataFrame, name: str, roles: np.ndarray) -> None:
    if missing := _untrained(clips.label.to_numpy(), roles):
        raise SoundsceneError(
            f"Split {name} tests classes that it has no training clips of. Each needs a "
            f"location in another fold:{listing(sorted(missing))}"
        )


def hold_out(labels: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    """Mark whole groups that hold about ``share`` of each class, but never all of one."""
    classes = pd.factorize(labels, sort=True)[0]
    members = pd.Series(classes).groupby(pd.factorize(groups)[0]).indices  # each group's rows
    total = np.bincount(classes)
    held = np.zeros_like(total)  # clips of each class so far
    marked = np.zeros(len(labels), bool)

    def counts(group: int) -> np.ndarray:
        return np.bincount(classes[members[group]], minlength=len(total))

    def take(group: int) -> None:
        leaves_some_of_each = (held + counts(group) < total).all()
        if leaves_some_of_each:
            held[:] += counts(group)
            marked[members[group]] = True

    def distance_from_share(clips: np.ndarray) -> float:
        return np.abs(clips - share * total).sum()

    shuffled = np.random.default_rng(0).permutation(len(members)).tolist()
    for group in shuffled:
        if distance_from_share(held + counts(group)) < distance_from_share(held) - 1e-9:
            take(group)
    # A class that was left out gives its smallest group.
    for group in sorted(shuffled, key=lambda group: len(members[group])):
        if not held[classes[members[group]]].all():
            take(group)
    return marked


def make(
    clips: pd.DataFrame, folds: Literal["all"] | Sequence[int | str], share: float
) -> dict[str, Split]:
    """The chosen splits. ``clips`` includes the survey's columns; ``share`` is to validate."""
    groups = locations(clips)
    roles = {name: clips[name].to_numpy() for name in clips if name.startswith("fold")}
    if not roles and list(folds) != ["final"]:
        roles = _draw_folds(clips, groups)
    roles["final"] = clips.final.to_numpy()

    names = list(roles)
    if folds != "all":
        names = ["final" if fold == "final" else f"fold{fold}" for fold in folds]
    if unknown := [name for name in names if name not in roles]:
        known = ", ".join(name.removeprefix("fold") for name in roles)
        raise SoundsceneError(f"folds: this dataset has no {unknown[0]}. Choose from: {known}.")

    splits = {}
    for name in names:
        _refuse_leaks(clips, name, roles[name])
        roles[name] = _without_overlaps(clips, name, roles[name], groups)
        _refuse_untrained(clips, name, roles[name])
        train = np.flatnonzero(roles[name] == "train")
        test = np.flatnonzero(roles[name] == "test")
        validation = train[hold_out(clips.label.to_numpy()[train], groups[train], share)]
        splits[name] = Split(train.tolist(), validation.tolist(), test.tolist())
    return splits
