"""How unlike all of the training sound a sequence's statistics are."""

import torch

from soundscene.models.modern.texture import Texture

_DIRECTIONS = 20


def main_directions(points: torch.Tensor) -> torch.Tensor:
    """(value, direction): those in which standardized points vary most. Few points show few."""
    count = min(_DIRECTIONS, len(points) // 20 + 1)
    return torch.svd_lowrank(points, min(2 * count, len(points)), niter=1)[2][:, :count]


def measure(points: torch.Tensor, directions: torch.Tensor) -> torch.Tensor:
    """The mean square of standardized statistics, less what the main directions explain.

    A new place can lie far along those directions. Foreign sound lies off them.
    """
    explained = (points @ directions).square().sum(1)
    return (points.square().sum(1) - explained).clamp(min=0) / points.shape[1]


def held_out(points: torch.Tensor, folds: list[torch.Tensor]) -> torch.Tensor:
    """The measure of each fold's points, against those of the other folds."""
    measures = [torch.zeros(1)]
    for held in folds if len(folds) > 1 else ():
        others = points[~held]
        centre, scale = others.mean(0), Texture.spread(others)
        directions = main_directions(others.sub_(centre).div_(scale))
        measures.append(measure((points[held] - centre) / scale, directions))
    return torch.cat(measures)
