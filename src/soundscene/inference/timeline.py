"""From days of sound to a list of scenes, holding only a few minutes of it at a time."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from soundscene.common.errors import SoundsceneError
from soundscene.inference import smoothing, stretches
from soundscene.inference.inputs import Streams
from soundscene.inference.saved import Part
from soundscene.inference.stretches import Second

if TYPE_CHECKING:
    from soundscene.inference.model import Model

SMOOTH = 10.0
UNKNOWN = "unknown"
_BATCH = 240  # seconds that are scored at once, unless the sound is live


class Segment(NamedTuple):
    start: float  # seconds
    end: float
    label: str
    probability: float  # the label's mean over the segment


class Timeline(list[Segment]):
    """Segments that cover a recording, with a coarse spectrogram to draw them on."""

    spectrogram: np.ndarray  # second, band
    hertz: list[float] | None  # of each band, unless the log-mels were ready-made


def check_smooth(smooth: float) -> None:
    if not 0 <= smooth < np.inf:
        raise SoundsceneError(f"smooth must be a number of seconds from 0, not {smooth}")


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


def _batches(cut: Iterable[list[Second]], seconds: int) -> Iterator[list[list[Second]]]:
    batch, length = [], 0
    for stretch in cut:
        batch.append(stretch)
        length += len(stretch)
        if length >= seconds:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _judge(audible: list[list[Second]], model: "Model") -> list[np.ndarray]:
    """For each stretch: (second, class and then unfamiliarity)."""
    joined = {
        name: [np.concatenate([second.log_mels[name] for second in one]) for one in audible]
        for name in model.front_ends
    }

    @functools.cache  # the parts of an ensemble read the same sequences
    def sequences(name: str, length: int) -> tuple[list[np.ndarray], list[int]]:
        front_end, clips, durations = model.front_ends[name], [], []
        for frames, stretch in zip(joined[name], audible, strict=True):
            found, seconds = stretches.sequences(
                frames, len(stretch), length * front_end.pooling, front_end.frame_rate
            )
            clips += found
            durations += seconds.tolist()
        return front_end.finish_each(clips), durations

    def hear(part: Part) -> tuple[np.ndarray, np.ndarray]:
        clips, durations = sequences(part.front_end, part.architecture.frames)
        scores, unfamiliarity = model.classifiers[part.name].judge(clips)
        return scores.repeat(durations, axis=0), unfamiliarity.repeat(durations)

    judged = np.column_stack(model.combine(hear))
    return np.split(judged, np.cumsum([len(stretch) for stretch in audible])[:-1])


class Follower:
    """Follows one open recording. Iterating gives each segment as soon as it is settled."""

    def __init__(
        self, streams: Streams, model: "Model", smooth: float, unknown: bool, *, live: bool = False
    ) -> None:
        self.streams, self.model, self.smooth, self.unknown = streams, model, smooth, unknown
        self.live = live
        self.duration = 0.0  # seconds read so far
        self.spectra = bytearray()  # of each second, unless the sound is live

    def _seconds(self) -> Iterator[Second]:
        signal, front_ends = self.streams.signal, self.model.front_ends
        is_silent = next(iter(front_ends.values())).is_silent
        by_second = {
            name: _by_second(blocks, front_ends[name].frame_rate)
            for name, blocks in self.streams.log_mels.items()
        }
        for number, raw in enumerate(_by_second(signal.blocks, signal.rate)):
            self.duration = number + len(raw) / signal.rate
            log_mels = {n: f for n, s in by_second.items() if (f := next(s, None)) is not None}
            is_a_scrap = number > 0 and len(raw) < signal.rate / 2
            if is_a_scrap or len(log_mels) < len(by_second):
                continue  # what is left at the end joins the second before it
            spectrum = next(iter(log_mels.values())).mean(axis=0)
            if not self.live:
                self.spectra += spectrum.tobytes()
            yield Second(log_mels, spectrum, is_silent(raw))

    def _judged(self) -> Iterator[np.ndarray | None]:
        """`_judge` of each stretch, and None for each silent second."""
        cut = stretches.cut(self._seconds(), eager=self.live)
        for batch in _batches(cut, 1 if self.live else _BATCH):
            audible = [stretch for stretch in batch if not stretch[0].is_silent]
            judged = iter(_judge(audible, self.model) if audible else ())
            yield from (None if stretch[0].is_silent else next(judged) for stretch in batch)

    def _labelled(self) -> Iterator[tuple[str, float]]:
        """Each second's label and its probability. No scene is smoothed across a silence."""
        names = [*self.model.labels, UNKNOWN]
        for is_silent, run in itertools.groupby(self._judged(), key=lambda one: one is None):
            if is_silent:
                yield from ((self.model.silence, 1.0) for _ in run)
                continue
            audible = (judged for judged in run if judged is not None)
            for column, probability in smoothing.settle(audible, self.smooth, self.unknown):
                yield names[column], probability

    def __iter__(self) -> Iterator[Segment]:
        start, end, label, total = 0, 0, None, 0.0
        for name, probability in self._labelled():
            if name != label:
                if label is not None:
                    yield Segment(float(start), float(end), label, total / (end - start))
                start, label, total = end, name, 0.0
            end += 1
            total += probability
        assert label is not None
        yield Segment(float(start), round(self.duration, 3), label, total / (end - start))

    def timeline(self) -> Timeline:
        result, settings = Timeline(self), next(iter(self.model.front_ends.values())).settings
        result.spectrogram = np.frombuffer(self.spectra, np.float32).reshape(-1, settings.bands)
        bands = range(settings.bands)
        result.hertz = [*map(settings.features.hertz, bands)] if settings.takes == "audio" else None
        return result
