"""From each second's probabilities to scenes that last at least some time."""

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

_DOUBT = 0.01  # added to every probability, so that no one second outweighs many


@dataclass(eq=False)
class _Scene:
    start: int
    end: int
    label: int
    before: "_Scene | None" = None
    after: "_Scene | None" = None
    is_gone: bool = False

    def unlink(self) -> None:
        self.is_gone = True
        if self.before:
            self.before.after = self.after
        if self.after:
            self.after.before = self.before


def _dissolve(scene: _Scene, evidence: np.ndarray) -> list[_Scene]:
    """Give a scene's seconds to its neighbours, where they fit best. Returns those that grew."""
    before, after = scene.before, scene.after
    scene.unlink()
    if before and after and before.label == after.label:
        before.end = after.end
        after.unlink()
        return [before]
    if before and after:
        seconds = evidence[scene.start : scene.end]
        lead = np.cumsum(seconds[:, before.label] - seconds[:, after.label])
        before.end = after.start = scene.start + int(np.argmax(np.r_[0, lead]))
    elif before:
        before.end = scene.end
    elif after:
        after.start = scene.start
    return [neighbour for neighbour in (before, after) if neighbour]


def smooth(probabilities: np.ndarray, shortest: float) -> np.ndarray:
    """The class of each second, such that no scene lasts under ``shortest`` seconds.

    Each second starts with its likeliest class. Then scenes that are too short dissolve into their
    neighbours, the weakest first. So a scene that is long enough is kept however unsure the model
    is of it, and one that is too short goes however sure.
    """
    evidence = np.log(probabilities + _DOUBT)
    labels = probabilities.argmax(axis=1)
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    scenes = [_Scene(start, end, labels[start]) for start, end in itertools.pairwise(edges)]
    for earlier, later in itertools.pairwise(scenes):
        earlier.after, later.before = later, earlier

    queue: list[tuple[float, int, int, _Scene]] = []
    tickets = itertools.count()

    def enqueue_if_short(scene: _Scene) -> None:
        if scene.end - scene.start < shortest:
            strength = probabilities[scene.start : scene.end, scene.label].sum()
            heapq.heappush(queue, (strength, next(tickets), scene.end - scene.start, scene))

    for scene in scenes:
        enqueue_if_short(scene)
    while queue:
        _, _, length, scene = heapq.heappop(queue)
        is_current = not scene.is_gone and length == scene.end - scene.start
        if is_current and (scene.before or scene.after):
            for neighbour in _dissolve(scene, evidence):
                enqueue_if_short(neighbour)

    for scene in scenes:
        if not scene.is_gone:
            labels[scene.start : scene.end] = scene.label
    return labels


def _columns(judged: np.ndarray, shortest: float, unknown: bool) -> np.ndarray:
    """The column of ``judged`` for each second. The last, unfamiliarity, stands for unknown."""
    probabilities, unfamiliarity = judged[:, :-1], judged[:, -1]
    if not unknown or unfamiliarity.max() <= 0.5:
        return smooth(probabilities, shortest)
    columns = np.full(len(judged), probabilities.shape[1])
    known = np.flatnonzero(smooth(np.c_[1 - unfamiliarity, unfamiliarity], shortest) == 0)
    for seconds in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        if len(seconds):
            columns[seconds] = smooth(probabilities[seconds], shortest)
    return columns


def _settled_length(columns: np.ndarray, shortest: int) -> int:
    """How many seconds are final: those up to the last that is well within a long enough scene."""
    numbers = np.arange(len(columns))
    starts = np.maximum.accumulate(numbers * (np.diff(columns, prepend=-1) != 0))
    is_safe = (numbers - starts + 1 >= shortest) & (numbers < len(columns) - shortest)
    return int(np.flatnonzero(is_safe).max(initial=-1)) + 1


def settle(
    stretches: Iterable[np.ndarray], shortest: float, unknown: bool
) -> Iterator[tuple[int, float]]:
    """`smooth` for a stream of (second, class and then unfamiliarity) of any length.

    Yields each second's column and its value there, at most about twice ``shortest`` later.
    """
    span = math.ceil(shortest)
    # Its first ``settled`` rows are certain of the latest settled scene, and stand in for it.
    waiting: list[np.ndarray] = []
    settled = fresh = 0

    def answers(judged: np.ndarray, columns: np.ndarray) -> Iterator[tuple[int, float]]:
        rows = np.arange(settled, len(columns))
        return zip(columns[rows].tolist(), judged[rows, columns[rows]].tolist(), strict=True)

    for stretch in stretches:
        waiting.append(stretch)
        if (fresh := fresh + len(stretch)) < shortest / 10:  # or a long span would take long
            continue
        judged, fresh = np.concatenate(waiting), 0
        columns = _columns(judged, shortest, unknown)
        if (length := _settled_length(columns, span)) > settled:
            yield from answers(judged, columns[:length])
            certain = np.zeros((span, judged.shape[1]))
            certain[:, columns[length - 1]] = 1
            waiting, settled = [certain, judged[length:]], span
    if len(judged := np.concatenate(waiting)) > settled:
        yield from answers(judged, _columns(judged, shortest, unknown))
