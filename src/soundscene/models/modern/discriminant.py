"""A linear discriminant, calibrated by cross-validation over its training locations."""

from typing import NamedTuple

import numpy as np
import torch

from soundscene.models import calibration

_INNER_FOLDS = 4
#: Where nothing can be held out, a training point's class gets this lead over the mean logit.
_USUAL_LEAD = 10


class Moments(NamedTuple):
    """All that the discriminant needs to know of some points. Those of two sets add up."""

    counts: torch.Tensor  # class, 1
    sums: torch.Tensor  # class, value
    products: torch.Tensor  # value, value


class Discriminant(NamedTuple):
    weights: torch.Tensor  # value, class
    biases: torch.Tensor
    #: The directions in which the classes differ, scaled to the spread within a class.
    axes: torch.Tensor  # value, direction
    centroids: torch.Tensor  # class that had points, direction


class HeldOut(NamedTuple):
    """How the discriminant did on locations that it had not seen."""

    #: (point, class) calibrated logits. They are not a number for a point that was not held out.
    logits: torch.Tensor
    remoteness: torch.Tensor  # of each point that was held out


def _sums(points: torch.Tensor, groups: torch.Tensor, count: int) -> tuple[torch.Tensor, ...]:
    sums = torch.zeros(count, points.shape[1]).index_add(0, groups, points)
    return groups.bincount(minlength=count)[:, None], sums


def group_means(points: torch.Tensor, groups: torch.Tensor, count: int) -> torch.Tensor:
    """(group, value). An empty group has zeros."""
    counts, sums = _sums(points, groups, count)
    return sums / counts.clamp(min=1)


def moments(
    points: torch.Tensor, labels: torch.Tensor, locations: torch.Tensor, classes: int, extra: float
) -> Moments:
    """Each location's mean counts as ``extra`` more copies of its points.

    That weighs the differences between locations above those within one, as it is to new
    locations that the discriminant must carry over.
    """
    counts, sums = _sums(points, labels, classes)
    cells, cell_numbers = (locations * classes + labels).unique(return_inverse=True)
    cell_counts, cell_sums = _sums(points, cell_numbers, len(cells))
    products = points.T @ points + extra * (cell_sums / cell_counts).T @ cell_sums
    return Moments((1 + extra) * counts.double(), (1 + extra) * sums.double(), products.double())


def solve(parts: list[Moments], shrinkage: float) -> Discriminant:
    """All classes are equally likely beforehand."""
    counts, sums, products = (sum(terms[1:], terms[0]) for terms in zip(*parts, strict=True))
    means, present = sums / counts.clamp(min=1), counts[:, 0] > 0
    within = (products - sums.T @ means) / counts.sum()
    within.diagonal().add_(shrinkage)
    weights = torch.cholesky_solve(means.T, torch.linalg.cholesky(within))
    biases = torch.where(present, -(means.T * weights).sum(0) / 2, calibration.NEVER)

    centred_weights = weights[:, present] - weights[:, present].mean(1, keepdim=True)
    centred_means = means[present] - means[present].mean(0)
    strengths, mixes = torch.linalg.eigh(centred_means @ centred_weights)
    # The weakest direction is nothing: n classes span n - 1.
    axes = centred_weights @ mixes[:, 1:] / strengths[1:].clamp(min=1e-6).sqrt()
    return Discriminant(*(x.float() for x in (weights, biases, axes, means[present] @ axes)))


def remoteness(points: torch.Tensor, axes: torch.Tensor, centroids: torch.Tensor) -> torch.Tensor:
    """The distance to the nearest class over the mean distance: 0 at a class, 1 far from all."""
    places = points @ axes
    squares = places.square().sum(1, keepdim=True) - 2 * places @ centroids.T
    distances = (squares + centroids.square().sum(1)).clamp(min=1e-6).sqrt()
    return distances.amin(1) / distances.mean(1)


def inner_folds(labels: np.ndarray, locations: np.ndarray) -> list[torch.Tensor]:
    """Deal each class's locations to the folds in turn. Returns a mask of each fold's points."""
    in_order = locations[np.lexsort((locations, labels))]
    turns = np.cumsum(np.diff(in_order, prepend=-1) != 0) % _INNER_FOLDS
    turn_of = dict(zip(in_order, turns, strict=True))
    folds = torch.tensor([turn_of[location] for location in locations])
    return [folds == fold for fold in folds.unique()]


def fit(
    points: torch.Tensor,
    labels: np.ndarray,
    locations: np.ndarray,
    classes: int,
    shrinkage: float,
    location_weight: float,
) -> tuple[Discriminant, HeldOut]:
    """The discriminant of standardized points.

    Raw scores are far too sure, and would drown any model that they are fused with.
    Cross-validation within these points says by how much.
    """
    count, values = points.shape
    # The fewer the points, the less their covariance can be trusted.
    shrinkage *= max(values / count, 0.25) / location_weight
    basis = None
    if count < values:  # the solution lies in the space that the points span, which is smaller
        basis, triangle = torch.linalg.qr(points.T)
        points = triangle.T
    targets, sites = torch.tensor(labels), torch.tensor(locations)
    folds = inner_folds(labels, locations)
    parts = [moments(points[m], targets[m], sites[m], classes, location_weight - 1) for m in folds]

    logits, distances = torch.full((count, classes), torch.nan), [torch.zeros(0)]
    for held, part in zip(folds, parts, strict=True):
        if len(targets[~held].unique()) < 2:
            continue
        inner = solve([other for other in parts if other is not part], shrinkage)
        # A class that has only one location cannot be tested on another.
        held = held & torch.isin(targets, targets[~held])
        logits[held] = points[held] @ inner.weights + inner.biases
        distances.append(remoteness(points[held], inner.axes, inner.centroids))

    weights, biases, axes, centroids = solve(parts, shrinkage)
    if (tested := ~logits[:, 0].isnan()).any():
        scores, truths = logits[tested].double().numpy(), labels[tested.numpy()]
        temperature = calibration.fit_temperature(scores, truths)
    else:
        fitted = (points @ weights + biases)[:, targets.unique()]
        lead = float((fitted.amax(1) - fitted.mean(1)).mean())
        temperature = max(lead / _USUAL_LEAD, 1.0)
    if basis is not None:
        weights, axes = basis @ weights, basis @ axes

    def calibrated(scores: torch.Tensor) -> torch.Tensor:
        return torch.where(scores > calibration.NEVER / 2, scores / temperature, scores)

    found = Discriminant(weights / temperature, calibrated(biases), axes, centroids)
    return found, HeldOut(calibrated(logits), torch.cat(distances))
