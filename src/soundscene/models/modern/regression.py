"""A logistic regression that is trained to carry over to new locations."""

import numpy as np
import torch
from torch.nn import functional

from soundscene.models.modern.discriminant import group_means

_BATCH, _RATE, _WEIGHT_DECAY, _SMOOTHING = 128, 1e-3, 0.5, 0.1
_FEWEST_STEPS, _MOST_STEPS = 20, 400
#: How far a point is moved, in units of a location's distance from its class.
_DISPLACEMENT = 2.0


def fit(
    points: torch.Tensor, labels: np.ndarray, locations: np.ndarray, classes: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The (value, class) weights and the biases, for standardized points.

    At each step, every point is moved in a direction in which some location differs from its
    class. The weights learn to ignore those directions.
    """
    targets = torch.tensor(labels)
    cells, cell_numbers = (torch.tensor(locations) * classes + targets).unique(return_inverse=True)
    class_means = group_means(points, targets, classes)
    displacements = group_means(points, cell_numbers, len(cells)) - class_means[cells % classes]
    priors = targets.bincount(minlength=classes).clamp(min=1).log()

    weights = torch.zeros(points.shape[1], classes, requires_grad=True)
    biases = torch.zeros(classes, requires_grad=True)
    steps = min(max(len(points) // 8, _FEWEST_STEPS), _MOST_STEPS)
    optimizer = torch.optim.AdamW([weights, biases], _RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, total_steps=steps)
    for _ in range(steps):
        rows, others = torch.randint(len(points), (2, min(_BATCH, len(points))))
        distances = _DISPLACEMENT * torch.randn(len(rows), 1)
        moved = points[rows].addcmul_(displacements[cell_numbers[others]], distances)
        logits = moved @ weights + biases + priors
        optimizer.zero_grad()
        functional.cross_entropy(logits, targets[rows], label_smoothing=_SMOOTHING).backward()
        optimizer.step()
        schedule.step()
    return weights.detach(), biases.detach()
