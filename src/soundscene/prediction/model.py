"""A saved model, ready to answer."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from soundscene.errors import SoundsceneError
from soundscene.features import frontend
from soundscene.models.calibration import softmax
from soundscene.models.classifier import Classifier
from soundscene.prediction import listening, saved, timeline


class Prediction(NamedTuple):
    label: str
    probability: float
    probabilities: dict[str, float]  # of every label


class Model:
    """Get one from `soundscene.load`."""

    def __init__(self, description: saved.Description, arrays: dict[str, np.ndarray]) -> None:
        self.description, self.labels = description, description.labels
        self.filterbanks = {
            name: arrays[f"filterbank/{name}"]
            for name in description.front_ends
            if not description.ready_made
        }
        self.classifiers = {}
        for part in (part for member in description.ensemble for part in member.parts):
            with torch.random.fork_rng([]):  # building draws initial weights
                classifier = self.classifiers[part.name] = Classifier(part.blueprint).eval()
            prefix = f"{part.name}/"
            state = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
            classifier.load_state_dict({key: torch.from_numpy(v) for key, v in state.items()})

    def predict(self, source: listening.Input, *, sr: float | None = None) -> Prediction:
        """Classify one recording as a whole.

        Parameters
        ----------
        source
            A file, or an array of samples: mono, or with the channels on its shorter axis.
            For a model trained on ready-made log-mels, a file or array of (band, frame).
        sr
            The sample rate of an array of samples, in hertz.
        """
        return self.answers([self.log_mels(source, sr)])[0]

    def timeline(
        self, source: listening.Input, *, sr: float | None = None, smooth: float = timeline.SMOOTH
    ) -> timeline.Timeline:
        """Cut a recording of any length into scenes. ``source`` and ``sr`` are as for `predict`.

        ``smooth`` is about the shortest scene worth reporting, in seconds.
        """
        if not 0 <= smooth < np.inf:
            raise SoundsceneError(f"smooth must be a number of seconds from 0, not {smooth}")
        with listening.hearing(source, sr, self.description, self.filterbanks) as heard:
            return timeline.follow(heard, self.description, self.probabilities, smooth)

    def log_mels(self, source: listening.Input, sr: float | None = None) -> dict[str, np.ndarray]:
        with listening.hearing(source, sr, self.description, self.filterbanks) as heard:
            return listening.whole(heard)

    def answers(self, clips: Sequence[dict[str, np.ndarray]]) -> list[Prediction]:
        """Predictions for several results of `log_mels`, which is faster than one by one."""
        rows = self.probabilities(lambda part: [clip[part.front_end] for clip in clips]).tolist()
        chances = [dict(zip(self.labels, row, strict=True)) for row in rows]
        return [Prediction(max(p, key=p.__getitem__), max(p.values()), p) for p in chances]

    def probabilities(self, clips: Callable[[saved.Part], list[np.ndarray]]) -> np.ndarray:
        """The (clip, class) probabilities, given the clips' log-mels for each part."""

        def scores(part: saved.Part) -> np.ndarray:
            features = self.description.front_ends[part.front_end].features
            ready_made = self.description.ready_made
            frames = [frontend.derive(c, features, ready_made=ready_made) for c in clips(part)]
            return part.weight * self.classifiers[part.name].score(frames)

        members = [
            softmax(member.sharpness * np.sum([scores(part) for part in member.parts], axis=0))
            for member in self.description.ensemble
        ]
        return np.mean(members, axis=0)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model folder, such as ``data/model``. No code in it is ever run."""
    description, arrays = saved.read(Path(path))
    try:
        return Model(description, arrays)
    except (KeyError, RuntimeError):
        raise SoundsceneError(
            f"{path} is damaged: its weights do not fit its description."
        ) from None
