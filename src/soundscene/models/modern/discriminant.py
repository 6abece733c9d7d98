"""A linear discriminant, calibrated by cross-validation over its training locations."""

from typing import NamedTuple

import numpy as np
import torch

from soundscene.models import calibration

_INNER_FOLDS = 4
_NEVER = -1e6  # the score of a class that there was no point of


class Moments(NamedTuple):
    """All that the discriminant needs to know of some points. Those of two sets add up."""

    counts: torch.Tensor  # class, 1
    sums: torch.Tensor  # class, value
    products: torch.Tensor  # value, value


def moments(points: torch.Tensor, labels: torch.Tensor, classes: int) -> Moments:
    counts = labels.bincount(minlength=classes)[:, None]
    sums = torch.zeros(classes, points.shape[1]).index_add(0, labels, points)
    return Moments(counts.double(), sums.double(), (points.T @ points).double())


def solve(parts: list[Moments], shrinkage: float) -> tuple[torch.Tensor, torch.Tensor]:
    """Weights and biases, with all classes equally likely beforehand."""
    counts, sums, products = (torch.stack(terms).sum(0) for terms in zip(*parts, strict=True))
    means = sums / counts.clamp(min=1)
    within = (products - sums.T @ means) / counts.sum()
    within.diagonal().add_(shrinkage)
    weights = torch.cholesky_solve(means.T, torch.linalg.cholesky(within))
    biases = torch.where(counts[:, 0] > 0, -(means.T * weights).sum(0) / 2, _NEVER)
    return weights.float(), biases.float()


def _deal(labels: np.ndarray, locations: np.ndarray) -> torch.Tensor:
    """Deal each class's locations to the inner folds in turn."""
    in_order = locations[np.lexsort((locations, labels))]
    turns = np.cumsum(np.diff(in_order, prepend=-1) != 0) % _INNER_FOLDS
    turn_of = dict(zip(in_order, turns, strict=True))
    return torch.tensor([turn_of[location] for location in locations])


def fit(
    points: torch.Tensor, labels: np.ndarray, locations: np.ndarray, classes: int, shrinkage: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Weights and biases for standardized points.

    Raw scores are far too sure, and would drown any model that they are fused with.
    Cross-validation within these points says by how much.
    """
    # The fewer the points, the less their covariance can be trusted.
    shrinkage *= max(points.shape[1] / len(points), 0.25)
    folds, targets = _deal(labels, locations), torch.tensor(labels)
    held = [folds == fold for fold in folds.unique()]
    parts = [moments(points[mask], targets[mask], classes) for mask in held]
    scores = torch.full((len(points), classes), _NEVER)
    for mask, part in zip(held, parts, strict=True):
        if others := [other for other in parts if other is not part]:
            weights, biases = solve(others, shrinkage)
            scores[mask] = points[mask] @ weights + biases

    present, answers = targets.unique(return_inverse=True)
    scores = scores[:, present].double()
    temperature = np.sqrt(points.shape[1])  # a guess, for where nothing can be held out
    knew_every_class = (scores > _NEVER / 2).all(1)
    if knew_every_class.any():
        temperature = calibration.fit_temperature(
            scores[knew_every_class].numpy(), answers[knew_every_class].numpy()
        )
    weights, biases = solve(parts, shrinkage)
    return weights / temperature, biases / temperature
