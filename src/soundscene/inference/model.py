"""A saved model, ready to answer."""

import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, overload

import numpy as np
import pydantic
import torch

from soundscene.common import environment, threads
from soundscene.common.errors import SoundsceneError
from soundscene.frontends import choosing
from soundscene.frontends.base import Recording
from soundscene.inference import inputs, saved, timeline
from soundscene.inference.timeline import Follower, check_smooth
from soundscene.models import calibration
from soundscene.models.classifier import Classifier

Answer = TypeVar("Answer")
_GROUP_BYTES, _GROUP_CLIPS = 64 * 2**20, 32  # of recordings that are classified together


class Prediction(NamedTuple):
    label: str
    probability: float
    probabilities: dict[str, float]  # of every class


def _size(recording: Recording) -> int:
    if isinstance(recording, np.ndarray):
        return recording.nbytes
    is_a_file = isinstance(recording, str | os.PathLike) and os.path.isfile(recording)
    return os.path.getsize(recording) if is_a_file else 0  # type: ignore[arg-type]


def _groups(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """Batches that are large enough to be fast, and many enough for every core to have one."""
    most_clips = min(_GROUP_CLIPS, math.ceil(len(recordings) / environment.workers()))
    groups: list[list[Recording]] = []
    room = 0
    for recording in recordings:
        if room <= 0 or len(groups[-1]) == most_clips:
            groups.append([])
            room = _GROUP_BYTES
        groups[-1].append(recording)
        room -= _size(recording)
    return groups


class Model:
    """Get one from `soundscene.load`."""

    def __init__(self, description: saved.Description, arrays: saved.Arrays) -> None:
        self.description, self.labels = description, description.labels
        self.front_ends = {
            name: choosing.build(settings, **saved.under(f"front_end/{name}", arrays))
            for name, settings in description.front_ends.items()
        }
        self.classifiers = {
            part.name: Classifier.restore(part.architecture, saved.under(part.name, arrays))
            for part in description.parts
        }
        self._arrays = arrays
        #: The answer for no sound. It is the model's own class of that name, if it has one.
        self.silence = next((name for name in self.labels if name.lower() == "silence"), "silence")

    @classmethod
    def open(cls, folder: Path) -> Self:
        description, arrays = saved.read(folder)
        try:
            model = cls(description, arrays)
        except (SoundsceneError, pydantic.ValidationError) as error:
            cause = error if isinstance(error, SoundsceneError) else "a network has bad settings"
            raise SoundsceneError(f"{folder} is damaged: {cause}.") from None
        except (KeyError, RuntimeError, TypeError):
            raise SoundsceneError(
                f"{folder} is damaged: its weights do not fit its description."
            ) from None
        for front_end in model.front_ends.values():
            front_end.get_ready()
        return model

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the two files that `soundscene.load` opens. Others in the folder are left alone."""
        saved.write(Path(folder), self.description, self._arrays)

    @property
    def digest(self) -> str:
        """A short name for all that its answers depend on."""
        return saved.digest(self.description, self._arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.description, self._arrays)

    @overload
    def predict(
        self, source: Recording, *, sr: float | None = None, unknown: bool = True
    ) -> Prediction: ...
    @overload
    def predict(
        self, source: list[Recording], *, sr: float | None = None, unknown: bool = True
    ) -> list[Prediction]: ...
    def predict(
        self, source: Any, *, sr: float | None = None, unknown: bool = True
    ) -> Prediction | list[Prediction]:
        """Classify a recording as a whole.

        Parameters
        ----------
        source
            A file, or an array of samples: mono, (sample, channel), or stereo as (2, sample).
            For a model trained on ready-made log-mels, a file or array of (band, frame).
            A list of files or arrays gives a list of predictions.
        sr
            The sample rate of an array of samples, in hertz.
        unknown
            Whether sound unlike any class is called ``unknown``. Otherwise a class is forced.
        """
        return self._of_one_or_many(functools.partial(self.classify, unknown=unknown), source, sr)

    def embed(self, source: Any, *, sr: float | None = None) -> np.ndarray:
        """One vector for a recording, or a row for each in a list. Arguments are as for `predict`.

        It is what the network's last layer reads, averaged over the recording. The vectors of a
        fusion's or an ensemble's networks are joined end to end.
        """
        return np.asarray(self._of_one_or_many(self._embeddings, source, sr), np.float32)

    def timeline(
        self,
        source: Recording,
        *,
        sr: float | None = None,
        smooth: float = timeline.SMOOTH,
        unknown: bool = True,
    ) -> timeline.Timeline:
        """Cut a recording of any length into scenes.

        ``smooth`` is the shortest scene to report, in seconds. The rest is as for `predict`.
        """
        with self.following(source, sr=sr, smooth=smooth, unknown=unknown) as follower:
            return follower.timeline()

    @contextlib.contextmanager
    def following(
        self,
        source: Recording,
        *,
        sr: float | None = None,
        smooth: float,
        unknown: bool,
        live: bool = False,
    ) -> Iterator[Follower]:
        """The segments of `timeline` one by one. ``live`` sound is not kept waiting for speed."""
        check_smooth(smooth)
        if inputs.is_batch(source):
            raise SoundsceneError("A timeline is of one recording. Call it for each in the list.")
        with inputs.streaming(source, sr, self.front_ends) as streams:
            yield Follower(streams, self, smooth, unknown, live=live)

    def _of_one_or_many(
        self,
        function: Callable[[list[inputs.Clip]], Sequence[Answer]],
        source: Any,
        sr: float | None,
    ) -> Answer | list[Answer]:
        if not inputs.is_batch(source):
            return function([inputs.read(source, sr, self.front_ends)])[0]
        answers = []
        for answer in self.each(function, source, sr):
            if isinstance(answer, SoundsceneError):
                raise answer
            answers.append(answer)
        return answers

    def each(
        self,
        function: Callable[[list[inputs.Clip]], Sequence[Answer]],
        recordings: Sequence[Recording],
        sr: float | None = None,
    ) -> Iterator[Answer | SoundsceneError]:
        """Yield what ``function`` says of each recording, or its refusal, using all cores."""

        def work(group: list[Recording]) -> list[Answer | SoundsceneError]:
            clips = [threads.attempt(inputs.read, item, sr, self.front_ends) for item in group]
            readable = [clip for clip in clips if isinstance(clip, inputs.Clip)]
            answers = iter(function(readable) if readable else ())
            return [clip if isinstance(clip, SoundsceneError) else next(answers) for clip in clips]

        for answers in side_by_side(work, _groups(recordings)):
            if isinstance(answers, SoundsceneError):
                raise answers
            yield from answers

    def _frames(self, clips: list[inputs.Clip]) -> dict[str, list[np.ndarray]]:
        """The clips as each front end's classifiers read them."""
        return {
            name: front_end.finish_each([clip.log_mels[name] for clip in clips])
            for name, front_end in self.front_ends.items()
        }

    def combine(
        self, hear: Callable[[saved.Part], tuple[np.ndarray, np.ndarray]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """From what each part hears to probabilities, and to an unfamiliarity from 0 to 1."""
        probabilities, unfamiliarities = [], []
        for member in self.description.ensemble:
            scores, unfamiliar = [], []
            for part in member.parts:
                judged = hear(part)
                scores.append(part.weight * judged[0])
                unfamiliar.append(judged[1])
            probabilities.append(calibration.probabilities(np.sum(scores, 0), member.temperature))
            unfamiliarities.append(np.max(unfamiliar, axis=0))  # parts that cannot tell say 0
        return np.mean(probabilities, axis=0), np.mean(unfamiliarities, axis=0)

    def judge(self, clips: list[inputs.Clip]) -> tuple[np.ndarray, np.ndarray]:
        """`combine` of whole clips."""
        frames = self._frames(clips)
        return self.combine(lambda part: self.classifiers[part.name].judge(frames[part.front_end]))

    @property
    def probabilities_of_silence(self) -> np.ndarray:
        """Silence speaks for a class of that name. Otherwise it speaks for all alike."""
        is_silence = np.array(self.labels) == self.silence
        return (
            is_silence / 1.0 if is_silence.any() else np.full(len(is_silence), 1 / len(is_silence))
        )

    def classify(self, clips: list[inputs.Clip], *, unknown: bool = True) -> list[Prediction]:
        predictions = []
        for clip, row, unfamiliarity in zip(clips, *self.judge(clips), strict=True):
            label, probability = self.labels[row.argmax()], float(row.max())
            if clip.is_silent:
                label, probability, row = self.silence, 1.0, self.probabilities_of_silence
            elif unknown and unfamiliarity > 0.5:
                label, probability = timeline.UNKNOWN, float(unfamiliarity)
            by_label = dict(zip(self.labels, row.tolist(), strict=True))
            predictions.append(Prediction(label, probability, by_label))
        return predictions

    def _embeddings(self, clips: list[inputs.Clip]) -> list[np.ndarray]:
        frames, parts = self._frames(clips), self.description.parts
        vectors = [self.classifiers[part.name].embed(frames[part.front_end]) for part in parts]
        return list(np.hstack(vectors))


def side_by_side(
    function: Callable[[Any], Answer], items: Sequence[Any], title: str | None = "Classifying"
) -> Iterator[Answer | SoundsceneError]:
    """`threads.each`, with torch's own threads shared out between the items."""
    threads_before = torch.get_num_threads()
    cores = min(environment.workers(), threads_before)
    torch.set_num_threads(max(1, cores // max(len(items), 1)))
    try:
        yield from threads.each(function, items, title)
    finally:
        torch.set_num_threads(threads_before)
