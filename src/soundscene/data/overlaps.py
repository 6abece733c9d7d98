"""Finding the clips that share a stretch of sound, from their sketches."""

from collections.abc import Sequence

import numpy as np

from soundscene.audio.sketch import BITS

_REACH = 48  # frames that are compared on each side of a matching word
_FEWEST = 10  # frames that two clips must have in common
#: Unrelated sound differs in half of its bits. Shared sound must differ in at most this share,
#: and in less where there are few frames to go by.
_MOST_DIFFERING = 0.25
_AT_ONCE = 1 << 22  # words that are sorted together
_BATCH = 1 << 13  # pairs that are compared together


def connected(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of ``count`` clips, the first clip that a chain of the given pairs links it to."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    groups = csgraph.connected_components(links, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


def _distinctive(sketch: np.ndarray) -> np.ndarray:
    """Blank a sketch that mostly repeats itself. Any two takes of a pure tone would match."""
    words = sketch[sketch > 0]
    return sketch if len(np.unique(words)) > len(words) / 2 else np.zeros_like(sketch)


def _agree(words: np.ndarray, clips: np.ndarray, here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """Whether the frames around each pair of positions are the same sound."""
    around = np.arange(-_REACH, _REACH + 1)
    usable = np.ones((len(here), len(around)), bool)
    stretches = []
    for centres in (here[:, None], there[:, None]):
        positions = (centres + around).clip(0, len(words) - 1)
        usable &= (positions == centres + around) & (clips[positions] == clips[centres])
        usable &= words[positions] > 0
        stretches.append(words[positions])
    frames = usable.sum(axis=1)
    differing = (np.bitwise_count(stretches[0] ^ stretches[1]) * usable).sum(axis=1)
    allowed = _MOST_DIFFERING * np.sqrt(frames / len(around))
    return (frames >= _FEWEST) & (differing <= allowed * BITS * frames)


def pairs(sketches: Sequence[np.ndarray]) -> np.ndarray:
    """(pair, 2) numbers of clips that share sound: enough pairs to link each such group.

    Sorting brings equal words together. Only neighbours in that order are compared, so the work
    grows with the length of the sound, and not with its square.
    """
    words = np.concatenate([_distinctive(sketch) for sketch in sketches])
    clips = np.repeat(np.arange(len(sketches), dtype=np.int32), [len(s) for s in sketches])
    found = [np.zeros((0, 2), np.int32)]
    parts = min(len(words) // _AT_ONCE + 1, 32)
    for part in range(parts):
        positions = np.flatnonzero((words % parts == part) & (words > 0))
        positions = positions[np.argsort(words[positions], kind="stable")]
        for gap in (1, 2):
            here, there = positions[:-gap], positions[gap:]
            matching = (words[here] == words[there]) & (clips[here] != clips[there])
            here, there = here[matching], there[matching]
            for start in range(0, len(here), _BATCH):
                a, b = here[start : start + _BATCH], there[start : start + _BATCH]
                same = _agree(words, clips, a, b)
                found.append(np.unique(np.c_[clips[a[same]], clips[b[same]]], axis=0))
    return np.unique(np.concatenate(found), axis=0)
