"""From hours of sound to a list of scenes, holding only a few minutes of it at a time."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from soundscene.inference import smoothing
from soundscene.inference.inputs import Streams
from soundscene.inference.saved import Part

if TYPE_CHECKING:
    from soundscene.inference.model import Model

SMOOTH = 10.0
UNKNOWN = "unknown"
_CHUNK = 192  # seconds scored at once

Second = dict[str, np.ndarray]  # its frames, for each front end


class Segment(NamedTuple):
    start: float  # seconds
    end: float
    label: str
    probability: float  # the label's mean over the segment


class Timeline(list[Segment]):
    """Segments that cover a recording, with a coarse spectrogram to draw them on."""

    spectrogram: np.ndarray  # second, band


def _by_second(blocks: Iterable[np.ndarray], rate: float) -> Iterator[np.ndarray]:
    waiting, second = None, 0
    for block in blocks:
        waiting = block if waiting is None else np.concatenate([waiting, block])
        while len(waiting) >= (size := round((second + 1) * rate) - round(second * rate)):
            yield waiting[:size]
            waiting = waiting[size:]
            second += 1
    if waiting is not None and len(waiting):
        yield waiting


def _windows(seconds: list[Second], part: Part, frame_rate: float) -> list[np.ndarray]:
    """For each second, the sequence that is centred on it, as far as the sound allows."""
    frames = np.concatenate([second[part.front_end] for second in seconds])
    edges = np.cumsum([0] + [len(second[part.front_end]) for second in seconds])
    size = max(part.architecture.frames, round(frame_rate))
    starts = (edges[:-1] + edges[1:] - size) // 2
    starts = starts.clip(0, max(len(frames) - size, 0))
    return [frames[start : start + size] for start in starts]


def _probabilities(seconds: Iterator[Second], model: "Model") -> Iterator[np.ndarray]:
    """(second, class and then unfamiliarity), a chunk at a time, with a margin for context."""
    frame_rates = {name: front_end.frame_rate for name, front_end in model.front_ends.items()}
    parts = model.description.parts
    margin = math.ceil(max(p.architecture.frames / frame_rates[p.front_end] for p in parts))
    held: list[Second] = []
    first = 0  # of the held seconds that are not scored yet

    def windows(part: Part) -> list[np.ndarray]:
        return _windows(held, part, frame_rates[part.front_end])[first:last]

    while True:
        fresh = list(itertools.islice(seconds, _CHUNK + margin))
        held += fresh
        is_the_end = len(fresh) < _CHUNK + margin
        last = len(held) if is_the_end else len(held) - margin
        if first < last:
            yield np.column_stack(model.judge(windows)).astype(np.float32)
        if is_the_end:
            return
        held = held[-2 * margin :]
        first = margin


def _label(judged: np.ndarray, smooth: float, unknown: bool) -> np.ndarray:
    """The column of ``judged`` for each second of one stretch of sound. The last is unknown."""
    probabilities, unfamiliarity = judged[:, :-1], judged[:, -1]
    columns = np.full(len(judged), probabilities.shape[1])
    is_known = np.ones(len(judged), bool)
    if unknown:
        is_known = smoothing.smooth(np.c_[1 - unfamiliarity, unfamiliarity], smooth) == 0
    for seconds in _runs(np.flatnonzero(is_known)):
        columns[seconds] = smoothing.smooth(probabilities[seconds], smooth)
    return columns


def _runs(numbers: np.ndarray) -> list[np.ndarray]:
    """Rising numbers, cut wherever one is skipped."""
    return np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []


def follow(streams: Streams, model: "Model", smooth: float, unknown: bool) -> Timeline:
    signal, first_front_end = streams.signal, next(iter(model.front_ends.values()))
    is_audible: list[bool] = []
    spectrogram = bytearray()
    duration = 0.0

    def audible_seconds() -> Iterator[Second]:
        """Silence is left out, so that it does not colour the scene on either side."""
        nonlocal duration
        log_mels = {
            name: _by_second(blocks, model.front_ends[name].frame_rate)
            for name, blocks in streams.log_mels.items()
        }
        for raw in _by_second(signal.blocks, signal.rate):
            duration += len(raw) / signal.rate
            second = {name: f for name, s in log_mels.items() if (f := next(s, None)) is not None}
            is_a_scrap = bool(is_audible) and len(raw) < signal.rate / 2
            if is_a_scrap or len(second) < len(log_mels):
                continue  # what is left at the end joins the second before it
            is_audible.append(not first_front_end.is_silent(raw))
            spectrogram.extend(next(iter(second.values())).mean(axis=0).tobytes())
            if is_audible[-1]:
                yield second

    chunks = list(_probabilities(audible_seconds(), model))
    names = np.array([*model.labels, UNKNOWN], object)
    labels = np.full(len(is_audible), model.silence, object)
    confidences = np.ones(len(is_audible))
    judged = np.concatenate(chunks) if chunks else np.zeros((0, len(names)))
    for seconds in _runs(np.flatnonzero(is_audible)):
        stretch, judged = np.split(judged, [len(seconds)])
        columns = _label(stretch, smooth, unknown)
        labels[seconds] = names[columns]
        confidences[seconds] = stretch[np.arange(len(seconds)), columns]

    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    result = Timeline(
        Segment(
            start=float(start),
            end=round(duration, 3) if end == len(labels) else float(end),
            label=labels[start],
            probability=float(confidences[start:end].mean()),
        )
        for start, end in itertools.pairwise(edges)
    )
    result.spectrogram = np.frombuffer(spectrogram, np.float32).reshape(len(labels), -1)
    return result
