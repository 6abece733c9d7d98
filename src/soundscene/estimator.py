"""Training from Python, as a scikit-learn estimator. It takes the same steps as the pipeline."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from soundscene.common.errors import SoundsceneError
from soundscene.common.progress import say
from soundscene.data import checks
from soundscene.data.dataset import Dataset
from soundscene.frontends import choosing, extraction
from soundscene.frontends.base import Recording
from soundscene.inference import inputs, packaging
from soundscene.inference.model import Model
from soundscene.pipeline import params, selection
from soundscene.training import in_process, phases


def _recordings(X: Any) -> list[Recording]:
    """One recording for each item, or for each row of an array or one-column table."""
    if isinstance(X, pd.DataFrame):
        X = X.iloc[:, 0] if X.shape[1] == 1 else X.to_numpy()
    if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.shape[1:] == (1,):
        X = X[:, 0]
    is_one_path = isinstance(X, str | os.PathLike)
    recordings = [] if is_one_path else [inputs.as_recording(item) for item in X]
    if not recordings or any(isinstance(r, np.ndarray) and not r.ndim for r in recordings):
        raise SoundsceneError("X must be a list of files or of arrays, with at least one in it.")
    return recordings


def _column(name: str, values: Any, length: int) -> np.ndarray:
    column = column_or_1d(values)
    if len(column) != length:
        raise SoundsceneError(f"X has {length} clips, and {name} has {len(column)} values.")
    if pd.isna(column).any():
        raise SoundsceneError(f"{name} is missing for clip {pd.isna(column).argmax()}.")
    return column


class SceneClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """An acoustic scene classifier, trained on files or on arrays of samples.

    Parameters
    ----------
    model
        A key of ``models`` in params.yaml, such as ``"modern"`` or ``"cnn2"``.
    seed
        The seed of the training.
    seq_len, full_epochs, max_epochs
        As in params.yaml. None keeps what that file says.
    settings
        Any other changes, with keys as for ``dvc exp run -S``:
        ``{"models.modern_cnn.training.rate": 0.002}``.
    params_file
        A project's params.yaml, in place of the defaults.
    calibrate
        Also train up to four folds, whose predictions calibrate the probabilities. That takes
        about four times as long, and changes no predicted class.
    sr
        The sample rate of arrays, where a method is not told it. A search passes none.

    Attributes
    ----------
    classes_
        The labels, in the order of `predict_proba`'s columns.
    model_
        The trained model, as `soundscene.load` would give it.
    """

    def __init__(
        self,
        model: str = "modern",
        seed: int = 0,
        *,
        seq_len: float | None = None,
        full_epochs: int | None = None,
        max_epochs: int | None = None,
        settings: Mapping[str, Any] | None = None,
        params_file: str | os.PathLike[str] | None = None,
        calibrate: bool = False,
        sr: float | None = None,
    ) -> None:
        self.model = model
        self.seed = seed
        self.seq_len = seq_len
        self.full_epochs = full_epochs
        self.max_epochs = max_epochs
        self.settings = settings
        self.params_file = params_file
        self.calibrate = calibrate
        self.sr = sr

    def _params(self) -> params.Params:
        named = {name: getattr(self, name) for name in ("seq_len", "full_epochs", "max_epochs")}
        changes = {name: value for name, value in named.items() if value is not None}
        changes |= {"dataset": "own", "model": self.model, "seeds": self.seed}
        changes |= {"folds": "all" if self.calibrate else "final", **(self.settings or {})}
        # A grid made by numpy holds its own kinds of number.
        changes = {k: v.item() if isinstance(v, np.generic) else v for k, v in changes.items()}
        return params.read(Path(self.params_file or params.DEFAULTS), changes)

    def fit(
        self, X: Any, y: Sequence[Any], groups: Sequence[Any] | None = None, sr: float | None = None
    ) -> Self:
        """Train on all of ``X``.

        Parameters
        ----------
        X
            Files, or arrays of samples, or ready-made log-mels (band, frame).
        y
            The label of each clip.
        groups
            The location of each clip. Whatever training holds out, it holds out by location.
        sr
            The sample rate of arrays of samples, in hertz. It is remembered for `predict`.
        """
        recordings, chosen, sr = _recordings(X), self._params(), sr or self.sr
        labels = _column("y", y, len(recordings))
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) < 2:
            raise SoundsceneError("y has only one class; at least two are needed.")
        locations = "" if groups is None else _column("groups", groups, len(recordings)).astype(str)
        names = [
            f"clip {n}" if isinstance(r, np.ndarray) else str(r) for n, r in enumerate(recordings)
        ]
        clips = pd.DataFrame(
            {"file": names, "label": labels.astype(str), "location": locations, "final": "train"}
        )

        project = Path(self.params_file).resolve().parent if self.params_file else Path.cwd()
        system, features, nonfull, full = selection.select(chosen, project)
        block = chosen.datasets["own"]
        front_ends, banks = {}, {}
        for name in features:
            front_end = choosing.choose(features[name], recordings, block.frame_rate, sr)
            banks[name], surveys = extraction.in_memory(front_end, clips, recordings, sr)
            front_ends[name] = front_end
        survey = checks.tabulate(surveys)
        rates = [settings.sample_rate for settings in features.values()]
        for caution in checks.cautions(clips.join(survey), rates):
            say(f"warning: {caution}")

        dataset = Dataset.split(clips, survey, chosen.folds, block.validation_share)
        # Non-full training is only there to find the number of epochs.
        plans = [full] if full.epochs else [nonfull, full]
        results = phases.train(plans, dataset, banks, project, in_process.run)
        self.model_ = Model(*packaging.package(system, results["full"], dataset, front_ends))
        self.classes_ = classes
        self.sr_ = sr
        return self

    def predict_proba(self, X: Any, sr: float | None = None) -> np.ndarray:
        """The (clip, class) probabilities, in the order of ``classes_``."""
        check_is_fitted(self)
        answers = self.model_.predict(_recordings(X), sr=sr or self.sr_, unknown=False)
        labels = self.classes_.astype(str)
        if silent := [n for n, answer in enumerate(answers) if answer.label not in labels]:
            warnings.warn(f"Clips {silent} are silent, so any class is a guess.", stacklevel=2)
        return np.array([[answer.probabilities[label] for label in labels] for answer in answers])

    def predict(self, X: Any, sr: float | None = None) -> np.ndarray:
        """The likeliest of ``classes_`` for each clip."""
        likeliest = self.predict_proba(X, sr).argmax(axis=1)
        return self.classes_[likeliest]

    def transform(self, X: Any, sr: float | None = None) -> np.ndarray:
        """One vector for each clip: see `Model.embed`."""
        check_is_fitted(self)
        return self.model_.embed(_recordings(X), sr=sr or self.sr_)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `soundscene.load` and the commands open."""
        check_is_fitted(self)
        self.model_.save(folder)
