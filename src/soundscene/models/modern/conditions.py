"""Telling from a sequence how far its recorder is like that of the training clips."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from soundscene.models.modern import discriminant, microphones
from soundscene.models.network import Examples, Fitted, balanced_sample

#: Shares of the bands that survive a sample rate of 32, 22, 16 and 8 kHz.
TO_14_KHZ, TO_9_KHZ, TO_7_KHZ, TO_4_KHZ = 53 / 60, 46 / 60, 41 / 60, 31 / 60
#: Each measure's limit is a quantile of its values on held-out locations. On tidy data that is
#: hardly above the usual, so the limits are also at least these multiples of the medians.
#: The last measure, the level, is held tightest, as a wrong one misleads a model badly.
_QUANTILES = (0.96, 0.98, 0.99, 0.9)
_LEAST_LIMITS = (1.5, 1.75, 2.5, 2.5)
_MOST_SEQUENCES = 10_000


def margin(sequences: int) -> float:
    """What a limit is multiplied by, as few sequences show little of their range."""
    return 1 + 40 / sequences


class Condition(NamedTuple):
    """What can still be trusted."""

    share: float  # of the bands, from the lowest
    changed: Literal["nothing", "gain", "colour"]  # within those bands

    def bands(self, out_of: int) -> int:
        return max(round(self.share * out_of), min(out_of, 8))


def _profiles(sequences: torch.Tensor) -> torch.Tensor:
    """(sequence, 2, band): each band's mean, and how much it flutters from frame to frame."""
    flutter = (sequences[:, 1:] - sequences[:, :-1]).abs().mean(1)
    return torch.stack([sequences.mean(1), (flutter + 0.005).log()], 1)


def _whitening(values: torch.Tensor) -> torch.Tensor:
    """The matrix that leaves of each band what the bands below it do not explain."""
    covariance = values.double().T.cov(correction=0)
    # Few sequences say little of the directions in which they happen not to vary.
    covariance.diagonal().add_(3e-4 + covariance.diagonal().mean() / len(values))
    return torch.linalg.cholesky(covariance).inverse().T.float()


class Check(Fitted):
    """Whether a sequence fits a condition, by four measures against the training sequences.

    1. Its mean spectrum's distance, which another microphone's ripple makes large.
    2. Its steepest cliff: how well the spectrum matches a fall of all bands above some band.
    3. Its clearest gap: how well the flutter matches a rise of all bands above some band. An
       empty band holds only what the window leaks into it, and that flutters wildly.
    4. Its level: how well the spectrum matches a rise or fall of all bands together.
    """

    centre: torch.Tensor  # band
    whitening: torch.Tensor  # band, band
    cliffs: torch.Tensor  # band, cliff: unit vectors in the whitened space
    level: torch.Tensor  # band
    usual_flutter: torch.Tensor  # band
    gaps: torch.Tensor  # band, gap
    limits: torch.Tensor  # measure

    def __init__(self, condition: Condition, bands: int) -> None:
        super().__init__()
        self.condition, self.bands = condition, condition.bands(bands)
        self.lowest_cliff = min(round(TO_4_KHZ * bands), self.bands - 1) - 1

    def _view(self, spectra: torch.Tensor) -> torch.Tensor:
        if self.condition.changed == "nothing":
            return spectra
        return spectra - spectra.mean(1, keepdim=True)

    def _measures(self, profiles: torch.Tensor) -> torch.Tensor:
        spectra, flutter = profiles[..., : self.bands].unbind(1)
        whitened = (self._view(spectra) - self.centre) @ self.whitening
        # Without squares, ripple in every band counts for more than a hum in one.
        distance = whitened.abs().mean(1)
        # A spectrum that is odd all over matches some cliff by chance, which this discounts.
        cliff = (whitened @ self.cliffs).amax(1) / (whitened.square().mean(1) + 1e-6).sqrt()
        gap = ((flutter - self.usual_flutter) @ self.gaps).amax(1)
        return torch.stack([distance, cliff, gap, (whitened @ self.level).abs()], 1)

    def forward(self, profiles: torch.Tensor) -> torch.Tensor:
        return (self._measures(profiles) - self.limits).amax(1) <= 0

    def _estimate(self, profiles: torch.Tensor) -> None:
        spectra, flutter = profiles[..., : self.bands].unbind(1)
        bands = torch.arange(self.bands)
        rises = ((bands - bands[self.lowest_cliff : -1, None] + 1) / 2).clamp(0, 1)

        whitening = _whitening(self._view(spectra))
        cliffs = functional.normalize(self._view(-rises) @ whitening)
        level = functional.normalize(self._view(torch.ones(1, self.bands)) @ whitening)
        self.keep(centre=self._view(spectra).mean(0), whitening=whitening)
        self.keep(cliffs=cliffs.T, level=level[0])

        whitening = _whitening(flutter)
        gaps = whitening @ functional.normalize(rises @ whitening).T
        self.keep(usual_flutter=flutter.mean(0), gaps=gaps)

    def learn(self, profiles: torch.Tensor, folds: list[torch.Tensor]) -> None:
        """Fit to profiles under this condition. ``folds`` hold out locations."""
        measures = []
        for held in folds:
            self._estimate(profiles[~held] if len(folds) > 1 else profiles)
            measures.append(self._measures(profiles[held]))
        usual = torch.cat(measures)
        least = usual.abs().median(0).values * torch.tensor(_LEAST_LIMITS)
        rare = usual.quantile(torch.tensor(_QUANTILES), 0).diagonal()
        limits = torch.maximum(rare, least) * margin(len(profiles)) ** 0.5 + 1e-3
        if self.condition.changed == "colour":
            limits[0] = 1e9  # any colour will do, and only a missing band rules this condition out
        self._estimate(profiles)
        self.keep(limits=limits)


class Gate(nn.Module):
    """Gives each sequence the first condition whose check it passes, or else the last."""

    def __init__(self, conditions: Sequence[Condition], bands: int) -> None:
        super().__init__()
        self.checks: Any = nn.ModuleList(Check(condition, bands) for condition in conditions[:-1])

    def fit(self, examples: Examples) -> None:
        rows = balanced_sample(examples.labels, _MOST_SEQUENCES, examples.seed)
        folds = discriminant.inner_folds(examples.labels[rows], examples.locations[rows])
        as_recorded, coloured = (
            torch.cat([_profiles(sequences) for sequences in version.in_batches(rows)])
            for version in (examples, microphones.through_others(examples))
        )
        for check in self.checks:
            check.learn(coloured if check.condition.changed == "colour" else as_recorded, folds)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        profiles = _profiles(sequences)
        chosen = torch.full_like(profiles[:, 0, 0], len(self.checks), dtype=torch.int64)
        for number, check in reversed(list(enumerate(self.checks))):
            chosen = torch.where(check(profiles), number, chosen)
        return chosen
