"""Telling from a sequence's mean spectrum how far its recorder is like the training clips'."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from soundscene.models.modern import discriminant, microphones
from soundscene.models.network import Examples, Fitted, balanced_sample

#: Shares of the bands that survive a sample rate of 22, 16 and 8 kHz.
TO_9_KHZ, TO_7_KHZ, TO_4_KHZ = 46 / 60, 41 / 60, 31 / 60
#: Each measure's limit is a quantile of its values on held-out locations. On tidy data that is
#: hardly above the usual, so the limits are also at least these multiples of the medians.
_DISTANCE_QUANTILE, _CLIFF_QUANTILE = 0.95, 0.97
_LEAST_LIMITS = (2.0, 1.75, 3.0)
_FEW = 40
_MOST_SEQUENCES = 10_000


class Condition(NamedTuple):
    """What can still be trusted."""

    share: float  # of the bands, from the lowest
    changed: Literal["nothing", "gain", "colour"]  # within those bands
    level_quantile: float = 0.97  # of the training levels count as unchanged

    def bands(self, out_of: int) -> int:
        return max(round(self.share * out_of), min(out_of, 8))


class Check(Fitted):
    """Whether a mean spectrum fits a condition, by three measures against the training spectra.

    1. Its Mahalanobis distance, which another microphone's ripple makes large.
    2. Its steepest cliff: how well it matches a fall of all bands above some band.
    3. Its level: how well it matches a rise or fall of all bands together.
    """

    centre: torch.Tensor  # band
    whitening: torch.Tensor  # band, band
    cliffs: torch.Tensor  # band, cliff: unit vectors in the whitened space
    level: torch.Tensor  # band
    limits: torch.Tensor  # measure

    def __init__(self, condition: Condition, bands: int) -> None:
        super().__init__()
        self.condition, self.bands = condition, condition.bands(bands)
        self.lowest_cliff = min(round(TO_4_KHZ * bands), self.bands - 1) - 1

    def _view(self, spectra: torch.Tensor) -> torch.Tensor:
        spectra = spectra[:, : self.bands]
        if self.condition.changed == "nothing":
            return spectra
        return spectra - spectra.mean(1, keepdim=True)

    def _measures(self, spectra: torch.Tensor) -> torch.Tensor:
        whitened = (self._view(spectra) - self.centre) @ self.whitening
        distance = whitened.square().mean(1)
        # A spectrum that is odd all over matches some cliff by chance, which this discounts.
        cliff = (whitened @ self.cliffs).amax(1) / (distance + 1e-6).sqrt()
        return torch.stack([distance, cliff, (whitened @ self.level).abs()], 1)

    def forward(self, spectra: torch.Tensor) -> torch.Tensor:
        return (self._measures(spectra) - self.limits).amax(1) <= 0

    def _estimate(self, spectra: torch.Tensor) -> None:
        seen = self._view(spectra).double()
        covariance = seen.T.cov(correction=0)
        # Few sequences say little of the directions in which they happen not to vary.
        covariance.diagonal().add_(3e-4 + covariance.diagonal().mean() / len(seen))
        whitening = torch.linalg.cholesky(covariance).inverse().T
        bands = torch.arange(self.bands)
        falls = -((bands - bands[self.lowest_cliff : -1, None] + 1) / 2).clamp(0, 1).double()
        cliffs = functional.normalize(self._view(falls) @ whitening)
        level = functional.normalize(self._view(torch.ones_like(falls[:1])) @ whitening)
        self.keep(centre=seen.mean(0), whitening=whitening, cliffs=cliffs.T, level=level[0])

    def learn(self, spectra: torch.Tensor, folds: list[torch.Tensor]) -> None:
        """Fit to mean spectra under this condition. ``folds`` hold out locations."""
        measures = []
        for held in folds:
            self._estimate(spectra[~held] if len(folds) > 1 else spectra)
            measures.append(self._measures(spectra[held]))
        usual = torch.cat(measures)
        least = usual.median(0).values * torch.tensor(_LEAST_LIMITS)
        quantiles = [_DISTANCE_QUANTILE, _CLIFF_QUANTILE, self.condition.level_quantile]
        rare = usual.quantile(torch.tensor(quantiles), 0).diagonal()
        # Few sequences show little of their range, so they get a margin.
        limits = torch.maximum(rare, least) * (1 + _FEW / len(spectra)) ** 0.5 + 1e-3
        if self.condition.changed == "colour":
            limits[0] = 1e9  # any colour will do, and only a cliff rules this condition out
        self._estimate(spectra)
        self.keep(limits=limits)

    def rule_out(self) -> None:
        self.keep(limits=-torch.ones(3))


class Gate(nn.Module):
    """Gives each sequence the first condition whose check it passes, or else the last."""

    def __init__(self, conditions: Sequence[Condition], bands: int) -> None:
        super().__init__()
        self.checks: Any = nn.ModuleList(Check(condition, bands) for condition in conditions[:-1])

    def fit(self, examples: Examples) -> None:
        rows = balanced_sample(examples.labels, _MOST_SEQUENCES, examples.seed)
        folds = discriminant.inner_folds(examples.labels[rows], examples.locations[rows])
        as_recorded, coloured = (
            torch.cat([sequences.mean(1) for sequences in version.in_batches(rows)])
            for version in (examples, microphones.through_others(examples))
        )
        for check in self.checks:
            check.learn(coloured if check.condition.changed == "colour" else as_recorded, folds)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        spectra = sequences.mean(1)
        chosen = torch.full_like(spectra[:, 0], len(self.checks), dtype=torch.int64)
        for number, check in reversed(list(enumerate(self.checks))):
            chosen = torch.where(check(spectra), number, chosen)
        return chosen
