"""Accuracy, log loss and calibration error.

A table of predictions has one row for each tested clip and seed, with the columns ``file``,
``location``, ``fold``, ``seed``, ``label`` and ``predicted``, and ``p_<label>`` for each class.
Accuracies are in percent, and averaged over classes, then folds, then seeds (Valenti, IV-A).
"""

import numpy as np
import pandas as pd

PROBABILITY = "p_"


def clip_weights(table: pd.DataFrame) -> np.ndarray:
    """Each row's share in a mean over classes, then folds, then seeds. They sum to 1."""
    if table.empty:
        raise ValueError("there are no predictions to score")
    clips = table.groupby(["seed", "fold", "label"]).label.transform("size")
    classes = table.groupby(["seed", "fold"]).label.transform("nunique")
    folds = table.groupby("seed").fold.transform("nunique")
    return 1 / (clips * classes * folds * table.seed.nunique()).to_numpy()


def hits(table: pd.DataFrame) -> np.ndarray:
    """100 for each right answer, and 0 for each wrong one."""
    return 100.0 * (table.label == table.predicted).to_numpy()


def accuracy(table: pd.DataFrame) -> float:
    return float(clip_weights(table) @ hits(table))


def accuracy_by(table: pd.DataFrame, column: str) -> dict[str, float]:
    return {key: accuracy(part) for key, part in table.groupby(column)}


def classes(table: pd.DataFrame) -> list[str]:
    return [name.removeprefix(PROBABILITY) for name in table if name.startswith(PROBABILITY)]


def probabilities(table: pd.DataFrame) -> np.ndarray:
    return table[[PROBABILITY + label for label in classes(table)]].to_numpy()


def log_loss(table: pd.DataFrame) -> float:
    """The mean negative natural logarithm of the true class's probability."""
    columns = pd.Index(classes(table)).get_indexer(table.label)
    true = probabilities(table)[np.arange(len(table)), columns]
    return float(clip_weights(table) @ -np.log(np.maximum(true, 1e-15)))


def calibration_error(table: pd.DataFrame) -> float:
    """The mean gap, in points, between confidence and accuracy in ten bins of confidence."""
    confidence = 100 * probabilities(table).max(axis=1)
    gaps = clip_weights(table) * (confidence - hits(table))
    return float(np.abs(np.bincount(np.minimum(confidence // 10, 9).astype(int), gaps)).sum())
