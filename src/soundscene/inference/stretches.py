"""Cutting sound where its spectrum changes, so that no sequence straddles two scenes."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

_CONTEXT = 3  # seconds on each side of an edge, whose spectra are compared
_APART = 4  # seconds on each side within which a cut is the greatest change
_LONGEST = 15  # seconds


class Second(NamedTuple):
    log_mels: dict[str, np.ndarray]  # its frames, for each front end
    spectrum: np.ndarray  # the mean of the first front end's
    is_silent: bool


def _first_cut(seconds: list[Second], is_the_end: bool) -> int | None:
    """How many seconds the first stretch has, or None if later sound may still change that."""
    spectra = np.array([second.spectrum for second in seconds], float)
    sums = np.cumsum(np.r_[0 * spectra[:1], spectra], axis=0)
    edges = np.arange(1, len(seconds))
    starts, ends = np.maximum(edges - _CONTEXT, 0), np.minimum(edges + _CONTEXT, len(seconds))
    before, after = (edges - starts)[:, None], (ends - edges)[:, None]
    difference = (sums[ends] - sums[edges]) / after - (sums[edges] - sums[starts]) / before
    # Fewer seconds differ more by chance, which this weight makes up for.
    changes = np.r_[0, (difference**2 * before * after / (before + after)).sum(axis=1)]

    last = len(seconds) - (_APART + 1 if is_the_end else _APART + _CONTEXT)
    for edge in range(_APART + 1, min(last, _LONGEST) + 1):
        # The edges just after the last cut still show its change, and so are no rivals.
        rivals = changes[max(edge - _APART, _CONTEXT) : edge + _APART + 1]
        if changes[edge] >= rivals.max():
            return edge
    if last >= _LONGEST:
        return _LONGEST - _APART - 1
    return len(seconds) if is_the_end else None


def _of_sound(seconds: Iterable[Second], eager: bool) -> Iterator[list[Second]]:
    enough = _APART + 1 + _APART + _CONTEXT if eager else _LONGEST + _APART + _CONTEXT
    waiting: list[Second] = []
    for second in seconds:
        waiting.append(second)
        while len(waiting) >= enough and (cut := _first_cut(waiting, is_the_end=False)):
            yield waiting[:cut]
            del waiting[:cut]
    while waiting:
        cut = _first_cut(waiting, is_the_end=False) or _first_cut(waiting, is_the_end=True)
        yield waiting[:cut]
        del waiting[:cut]


def cut(seconds: Iterable[Second], *, eager: bool) -> Iterator[list[Second]]:
    """Stretches of sound, mostly 5 to 15 s long, and each silent second by itself.

    ``eager`` gives the same stretches as early as they can be known, at some cost in speed.
    """
    for is_silent, run in itertools.groupby(seconds, key=lambda second: second.is_silent):
        if is_silent:
            yield from ([second] for second in run)
        else:
            yield from _of_sound(run, eager)


def sequences(
    frames: np.ndarray, seconds: int, length: int, frame_rate: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """Sequences of ``length`` frames that cover a stretch about once, and the seconds of each."""
    length = max(length, round(frame_rate))  # a model with a shorter context hears whole seconds
    count = min(max(round(seconds * frame_rate / length), 1), seconds)
    edges = np.linspace(0, seconds, count + 1).round().astype(int)
    centres = (edges[:-1] + edges[1:]) / 2 * frame_rate
    starts = (centres - length / 2).round().clip(0, max(len(frames) - length, 0)).astype(int)
    return [frames[start : start + length] for start in starts], np.diff(edges)
