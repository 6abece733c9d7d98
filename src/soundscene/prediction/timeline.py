"""From hours of sound to a list of scenes, holding only a few minutes of it at a time."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from soundscene.audio.survey import SILENCE
from soundscene.prediction.listening import Heard
from soundscene.prediction.saved import Description, Part

SMOOTH = 10.0
SILENT = "silence"
_CHUNK = 192  # seconds scored at once
_DOUBT = 0.01  # added to every probability, so that no one second can force a change of scene

Second = dict[str, np.ndarray]  # its frames, for each front end
Scorer = Callable[[Callable[[Part], list[np.ndarray]]], np.ndarray]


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
            waiting, second = waiting[size:], second + 1
    if waiting is not None and len(waiting):
        yield waiting


def _score(seconds: Iterator[Second], model: Description, scorer: Scorer) -> Iterator[np.ndarray]:
    """Probabilities for each second, from one sequence of each part centred on it."""
    spans = [
        part.blueprint.frames / model.front_ends[part.front_end].frame_rate
        for member in model.ensemble
        for part in member.parts
    ]
    margin, held, first = math.ceil(max(spans)), list[Second](), 0

    def windows(part: Part) -> list[np.ndarray]:
        frames = np.concatenate([second[part.front_end] for second in held])
        edges = np.cumsum([0] + [len(second[part.front_end]) for second in held])
        size = max(part.blueprint.frames, round(model.front_ends[part.front_end].frame_rate))
        starts = ((edges[:-1] + edges[1:] - size) // 2).clip(0, max(len(frames) - size, 0))
        return [frames[start : start + size] for start in starts[first:last]]

    while True:
        held += (fresh := list(itertools.islice(seconds, _CHUNK + margin)))
        last = len(held) - margin if len(fresh) == _CHUNK + margin else len(held)
        if first < last:
            yield scorer(windows)
        if last == len(held):
            return
        held, first = held[-2 * margin :], margin


def best_path(probabilities: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """The likeliest class of each second, where a change at second t costs ``penalties[t]``."""
    stayed = np.empty(probabilities.shape, bool)
    path, totals = np.empty(len(probabilities), int), np.zeros(probabilities.shape[1])
    for t, row in enumerate(probabilities):
        path[t], switch = totals.argmax(), totals.max() - penalties[t]  # where a change came from
        stayed[t] = totals >= switch
        totals = np.maximum(totals, switch) + np.log(row + _DOUBT)
    state = totals.argmax()
    for t in reversed(range(len(path))):
        path[t], state = state, state if stayed[t, state] else path[t]
    return path


def follow(heard: Heard, model: Description, scorer: Scorer, smooth: float) -> Timeline:
    sounding: list[bool] = []
    columns, duration = bytearray(), 0.0

    def audible_seconds() -> Iterator[Second]:
        """Silence is left out, so that it does not colour the scene on either side."""
        nonlocal duration
        streams = {
            name: _by_second(blocks, model.front_ends[name].frame_rate)
            for name, blocks in heard.log_mels.items()
        }
        for raw in _by_second(heard.raw, heard.rate):
            duration += len(raw) / heard.rate
            second = {name: next(stream, None) for name, stream in streams.items()}
            complete = {name: frames for name, frames in second.items() if frames is not None}
            if len(complete) < len(second) or (sounding and len(raw) < heard.rate / 2):
                continue  # a scrap at the end joins the second before it
            sounding.append(bool(np.ptp(raw) > 0 if model.ready_made else raw.var() > SILENCE))
            columns.extend(next(iter(complete.values())).mean(axis=0).tobytes())
            if sounding[-1]:
                yield complete

    chunks = [chunk.astype(np.float32) for chunk in _score(audible_seconds(), model, scorer)]
    states, chances = np.full(len(sounding), -1), np.ones(len(sounding))
    if chunks:
        probabilities, times = np.concatenate(chunks), np.flatnonzero(sounding)
        after_silence = np.diff(times, prepend=0) > 1
        states[times] = best_path(probabilities, np.where(after_silence, 0, smooth))
        chances[times] = probabilities[np.arange(len(times)), states[times]]

    edges = [0, *(np.flatnonzero(np.diff(states)) + 1).tolist(), len(states)]
    result = Timeline(
        Segment(
            start=float(start),
            end=round(duration, 3) if end == len(states) else float(end),
            label=[*model.labels, SILENT][states[start]],
            probability=float(chances[start:end].mean()),
        )
        for start, end in itertools.pairwise(edges)
    )
    result.spectrogram = np.frombuffer(columns, np.float32).reshape(len(states), -1)
    return result
