"""Stretches of a long recording that serve as clips.

Such a clip is named as a W3C media fragment: ``walk.wav#t=12,30.5`` is from 12 to 30.5 s.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from soundscene.common.errors import SoundsceneError

_FRAGMENT = re.compile(r"(.*)#t=([0-9.]+),([0-9.]+)", re.DOTALL)
#: Programs differ by up to this many seconds on where a recording ends, as codecs pad it.
_SLACK = 0.15


class Range(NamedTuple):
    start: float  # seconds
    end: float


WHOLE = Range(0, math.inf)


class Group(NamedTuple):
    """The clips that one pass through a file gives."""

    file: str
    rows: list[int]  # in the table of clips
    ranges: list[Range]


def name(file: str, stretch: Range) -> str:
    if stretch == WHOLE:
        return file
    start, end = (f"{seconds:.3f}".rstrip("0").rstrip(".") for seconds in stretch)
    return f"{file}#t={start},{end}"


def parse(clip: str) -> tuple[str, Range]:
    """The inverse of `name`."""
    if found := _FRAGMENT.fullmatch(clip):
        return found[1], Range(float(found[2]), float(found[3]))
    return clip, WHOLE


def is_a_range(clip: str) -> bool:
    return parse(clip)[1] != WHOLE


def recording(clip: str) -> str:
    return parse(clip)[0]


def by_file(clips: Iterable[str]) -> list[Group]:
    """The clips must be sorted by file, then by time."""
    parsed = enumerate(map(parse, clips))
    groups = []
    for file, members in itertools.groupby(parsed, key=lambda member: member[1][0]):
        rows, found = zip(*members, strict=True)
        groups.append(Group(file, list(rows), [stretch for _, stretch in found]))
    return groups


class Cutter:
    """Takes ranges from a stream of blocks. They must come in order, and not overlap."""

    def __init__(self, blocks: Iterable[np.ndarray], rate: float) -> None:
        self._blocks, self._rate = iter(blocks), rate
        self._position = 0  # of the first value that is not used yet
        self._held = np.zeros(0)

    def take(self, stretch: Range) -> Iterator[np.ndarray]:
        if stretch == WHOLE:
            yield from self._blocks
            return
        first, last = round(stretch.start * self._rate), round(stretch.end * self._rate)
        while self._position < last:
            block = self._held if len(self._held) else next(self._blocks, None)
            if block is None:
                break
            used, self._held = np.split(block, [last - self._position])
            wanted = used[max(first - self._position, 0) :]
            self._position += len(used)
            if len(wanted):
                yield wanted
        if self._position <= first or self._position < last - _SLACK * self._rate:
            raise SoundsceneError(
                f"it goes past the end of the recording, at {self._position / self._rate:.1f} s"
            )
