"""Which clips train, validate and test each model. No location or sound is ever on two sides."""

import warnings
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from soundscene.audio import ranges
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

    Clips are linked by the name of their location, where it is known, by their recording, and by
    shared sound.
    """
    rows = pd.Series(np.arange(len(clips)))
    same_name = rows.groupby(clips.location.to_numpy()).transform("min")
    same_name = same_name.where(clips.location.to_numpy() != "", rows)
    same_sound = rows.groupby(clips.sound.to_numpy()).transform("min")
    same_recording = rows.groupby(clips.file.map(ranges.recording).to_numpy()).transform("min")
    links = np.r_[same_name, same_sound, same_recording]
    return overlaps.connected(len(clips), np.tile(rows, 3), links)


def of_one_location(labels: np.ndarray, groups: np.ndarray) -> list[str]:
    counts = pd.Series(groups).groupby(labels).nunique()
    return counts.index[counts == 1].tolist()


def _untrained(labels: np.ndarray, roles: np.ndarray) -> set[str]:
    return set(labels[roles == "test"]) - set(labels[roles == "train"])


def _fold_count(labels: np.ndarray, groups: np.ndarray) -> int:
    counts = pd.Series(groups).groupby(labels).nunique()
    if counts.min() < MOST_DRAWN_FOLDS:
        thin = ", ".join(counts.index[counts < MOST_DRAWN_FOLDS])
        say(f"Drawing {counts.min()} folds, not {MOST_DRAWN_FOLDS}: too few locations of {thin}.")
    return min(MOST_DRAWN_FOLDS, counts.min())


def _draw_folds(clips: pd.DataFrame, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Classes of one location take no part in the draw. They are trained on where they can be."""
    from sklearn.model_selection import StratifiedGroupKFold

    labels, is_development = clips.label.to_numpy(), (clips.final == "train").to_numpy()
    lone = of_one_location(labels[is_development], groups[is_development])
    if not len(rows := np.flatnonzero(is_development & ~np.isin(labels, lone))):
        return {}
    count = _fold_count(labels[rows], groups[rows])
    for seed in range(50):  # the draw is greedy, and can put all of a class in one fold
        drawing = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):
            tests = [rows[test] for _, test in drawing.split(rows, labels[rows], groups[rows])]
        drawn = []
        for test in tests:
            roles = np.where(is_development & ~np.isin(groups, groups[test]), "train", "")
            roles[test] = "test"
            drawn.append(roles)
        if all("test" in roles and not _untrained(labels, roles) for roles in drawn):
            # A model that knew only one class would always be right.
            fair = [roles for roles in drawn if len(set(labels[roles == "train"])) > 1]
            return {f"fold{number}": roles for number, roles in enumerate(fair, 1)}
    raise SoundsceneError("No folds keep every class in training. Add locations, or give folds.")


def _refuse_leaks(clips: pd.DataFrame, name: str, roles: np.ndarray) -> None:
    clips = clips.assign(recording=clips.file.map(ranges.recording))
    train, test = clips[roles == "train"], clips[roles == "test"]
    shared = {"location": "a location", "copy": "identical audio", "recording": "a recording"}
    for column, cause in shared.items():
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

    lone = of_one_location(clips.label.to_numpy(), groups)
    if lone and list(folds) != ["final"]:
        say(
            "These classes were heard at only one location. They are trained on, but cannot be "
            f"tested on a new one:{listing(lone)}"
        )

    splits = {}
    for name in names:
        _refuse_leaks(clips, name, roles[name])
        roles[name] = _without_overlaps(clips, name, roles[name], groups)
        if name != "final":
            roles[name] = np.where(
                clips.label.isin(lone) & (roles[name] == "test"), "", roles[name]
            )
        _refuse_untrained(clips, name, roles[name])
        train = np.flatnonzero(roles[name] == "train")
        test = np.flatnonzero(roles[name] == "test")
        validation = train[hold_out(clips.label.to_numpy()[train], groups[train], share)]
        splits[name] = Split(train.tolist(), validation.tolist(), test.tolist())
    return splits
