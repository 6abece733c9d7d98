"""Statistics of a sequence's texture, and a linear discriminant over them.

Nothing is trained by gradient. Small patterns are found by k-means, and the discriminant is
solved for. It divides by the covariance within classes, which is mostly the difference between
locations, and so it discounts just what would not carry over to a new one.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import pydantic
import scipy.fft
import torch
from torch import nn
from torch.nn import functional

from soundscene.common.schema import Count, Positive, Whole
from soundscene.models.modern import discriminant
from soundscene.models.network import Examples, Fitted, balanced_sample

_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_LAGS = (1, 2, 4, 8, 16, 32)  # frames
_RATES = 10  # bands of modulation
_RIPPLES = (0, 1, 3, 6, 12, 24)  # where the groups of cepstral coefficients start
_SLOWING = 4  # frames that are averaged into one for the slow patterns
_SLOW_REGIONS = 5
_CACHED = 4  # sequences whose matches fit the processor's cache, for the passes over them
_PATCHES = 20_000  # that k-means sees


def _log(values: torch.Tensor) -> torch.Tensor:
    """Spreads and energies are compared as ratios, down to this fraction of the input's spread."""
    return (values + 0.01).log()


def _spread(values: torch.Tensor, axis: int) -> torch.Tensor:
    return (values - values.mean(axis, keepdim=True)).square_().mean(axis).sqrt()


def _averaging(size: int, starts: np.ndarray) -> torch.Tensor:
    """The (size, group) matrix that takes means over the groups that begin at ``starts``."""
    groups = np.unique(np.searchsorted(starts, np.arange(size), "right"), return_inverse=True)[1]
    members = functional.one_hot(torch.from_numpy(groups)).float()
    return members / members.sum(0)


def _evenly(size: int, groups: int) -> torch.Tensor:
    return _averaging(size, np.arange(groups) * size / groups)


class Statistics(nn.Module):
    """How loud each band is, how much it varies, how fast and how suddenly."""

    def __init__(self, frames: int, bands: int) -> None:
        super().__init__()
        self.ranks = [int(quantile * frames) for quantile in _QUANTILES]
        self.lags = [lag for lag in _LAGS if 2 * lag <= frames]
        waves = scipy.fft.rfft(np.eye(frames), norm="ortho")[:, 1:]
        rates = np.geomspace(1, frames // 2 + 1, _RATES + 1)[:-1].astype(int) - 1
        cosines = scipy.fft.dct(np.eye(bands), norm="ortho")

        def constant(matrix: np.ndarray | torch.Tensor) -> torch.Tensor:
            return nn.Buffer(torch.as_tensor(matrix).float(), persistent=False)

        self.waves = constant(np.r_[waves.real.T, waves.imag.T])
        self.rates = constant(_averaging(frames // 2, rates).T.repeat(1, 2))
        self.cosines = constant(cosines)
        self.ripples = constant(_averaging(bands, np.array(_RIPPLES)))
        self.medium, self.coarse = constant(_evenly(bands, 30)), constant(_evenly(bands, 20))

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        mean = sequences.mean(1)
        ordered = torch.stack(_at_ranks(sequences.mT, self.ranks), 1)
        gaps = _log(ordered[:, 1:] - ordered[:, :-1]) @ self.medium
        spectrum = self.waves @ (sequences - mean[:, None])  # of each band's ups and downs
        modulation = _log((self.rates @ spectrum.square()).sqrt()) @ self.medium
        ripple = _log((self.rates @ (spectrum @ self.cosines).square() @ self.ripples).sqrt())
        found = [mean, _log(_spread(sequences, 1)), gaps, modulation, ripple]
        coarse = sequences @ self.coarse
        for lag in self.lags:
            change = coarse[:, lag:] - coarse[:, :-lag]
            size = _spread(change, 1) + 0.01
            change = change / size[:, None]
            # Skew tells sudden onsets from sudden ends; the mean size tells bursts from hiss.
            found += [size.log(), (change**3).mean(1).asinh(), _log(change.abs().mean(1))]
        return torch.cat([part.flatten(1) for part in found], 1)


def _at_ranks(values: torch.Tensor, ranks: list[int]) -> list[torch.Tensor]:
    if torch.compiler.is_compiling():
        ordered = values.sort().values
    else:  # numpy's sort is vectorized, and many times faster
        ordered = torch.from_numpy(np.sort(values.contiguous().numpy()))
    return [ordered[..., rank] for rank in ranks]


def _patterns(sequences: torch.Tensor, size: tuple[int, int], count: int) -> torch.Tensor:
    """Filters for the commonest shapes of this size: spherical k-means after whitening."""
    windows = sequences.unfold(1, size[0], 1).unfold(2, size[1], 1)
    patches = windows[tuple(torch.randint(n, (_PATCHES,)) for n in windows.shape[:3])].flatten(1)
    variances, axes = torch.linalg.eigh(patches.T @ patches / len(patches))
    whitening = axes / (variances + 0.02).sqrt()
    white = patches @ whitening
    centres = functional.normalize(white[torch.randint(len(white), (count,))])
    for _ in range(8):
        likeness = white @ centres.T
        nearest = likeness.abs().argmax(1, keepdim=True)
        pulled = centres.index_add(0, nearest[:, 0], white * likeness.gather(1, nearest))
        centres = functional.normalize(pulled)
    return (centres @ whitening.T).view(count, 1, *size)


def _strengths(
    sequences: torch.Tensor, filters: torch.Tensor, regions: torch.Tensor
) -> torch.Tensor:
    """The mean, spread and peak of each pattern's match, in each region of the spectrum."""
    if not torch.compiler.is_compiling() and len(sequences) > _CACHED:
        return torch.cat([_strengths(few, filters, regions) for few in sequences.split(_CACHED)])
    images = sequences[..., None].permute(0, 3, 1, 2)  # channels last in memory
    filters = filters.to(memory_format=torch.channels_last)
    matches = functional.conv2d(images, filters, stride=2).permute(0, 2, 3, 1)
    spread = _spread(matches, 1)
    positive = matches.relu_()
    return _log(regions @ torch.cat([positive.mean(1), spread, positive.amax(1)], 2)).flatten(1)


def _slowed(sequences: torch.Tensor) -> torch.Tensor:
    whole = sequences.shape[1] // _SLOWING
    return sequences[:, : whole * _SLOWING].unflatten(1, (whole, _SLOWING)).mean(2)


class _SlowPatterns(nn.Module):
    def __init__(self, count: int, size: tuple[int, int], positions: int) -> None:
        super().__init__()
        self.size = size
        self.filters = nn.Parameter(torch.zeros(count, 1, *size), requires_grad=False)
        self.regions = nn.Buffer(_evenly(positions, _SLOW_REGIONS).T, persistent=False)

    def learn(self, sequences: torch.Tensor) -> None:
        self.filters.copy_(_patterns(_slowed(sequences), self.size, len(self.filters)))

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return _strengths(_slowed(sequences), self.filters, self.regions)


class Texture(Fitted):
    filters: torch.Tensor  # pattern, 1, frame, band
    centre: torch.Tensor
    scale: torch.Tensor
    weights: torch.Tensor
    biases: torch.Tensor

    def __init__(
        self,
        frames: int,
        bands: int,
        classes: int,
        *,
        patterns: Count,
        patch_frames: Count,
        patch_bands: Count,
        regions: Count,  # of the spectrum, over which a pattern's strength is averaged
        shrinkage: Annotated[Positive, pydantic.Field(ge=1e-3)],
        most_sequences: Annotated[Count, pydantic.Field(ge=1000)],
        slow_patterns: Whole = 0,  # which span four times as long
        location_weight: Annotated[Positive, pydantic.Field(ge=1)] = 1.0,
    ) -> None:
        super().__init__()
        self.classes, self.patterns = classes, patterns
        self.shrinkage, self.most_sequences = shrinkage, most_sequences
        self.patch = (patch_frames, min(patch_bands, bands))
        self.positions = (bands - self.patch[1]) // 2 + 1
        self.statistics = Statistics(frames, bands)
        self.regions = nn.Buffer(_evenly(self.positions, regions).T, persistent=False)
        self.location_weight = location_weight
        self.slow = None
        if slow_patterns:
            size = (max(1, min(patch_frames, frames // _SLOWING // 2)), self.patch[1])
            self.slow = _SlowPatterns(slow_patterns, size, self.positions)

    @staticmethod
    def fewest_frames(settings: dict[str, Any]) -> int:
        return 2 * settings["patch_frames"]

    def describe(self, sequences: torch.Tensor) -> torch.Tensor:
        parts = [self.statistics(sequences), _strengths(sequences, self.filters, self.regions)]
        if self.slow:
            parts.append(self.slow(sequences))
        return torch.cat(parts, 1)

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        return (self.describe(sequences) - self.centre) / self.scale

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.embed(sequences) @ self.weights + self.biases

    def sample(self, examples: Examples) -> np.ndarray:
        return balanced_sample(examples.labels, self.most_sequences, examples.seed)

    def find_patterns(
        self, examples: Examples, rows: np.ndarray, view: Callable[[torch.Tensor], torch.Tensor]
    ) -> None:
        """In what ``view`` shows of some of these sequences."""
        some = view(
            examples.read(rows[balanced_sample(examples.labels[rows], 1000, examples.seed)])
        )
        self.keep(filters=_patterns(some, self.patch, self.patterns))
        if self.slow:
            self.slow.learn(some)

    @staticmethod
    def spread(points: torch.Tensor) -> torch.Tensor:
        return _spread(points, 0) + 0.01

    def discriminate(
        self, points: torch.Tensor, labels: np.ndarray, locations: np.ndarray
    ) -> tuple[discriminant.Discriminant, discriminant.HeldOut]:
        """Standardize the points in place, and keep their discriminant. See `discriminant.fit`."""
        self.keep(centre=points.mean(0), scale=self.spread(points))
        points.sub_(self.centre).div_(self.scale)
        found, held_out = discriminant.fit(
            points, labels, locations, self.classes, self.shrinkage, self.location_weight
        )
        self.keep(weights=found.weights, biases=found.biases)
        return found, held_out

    def fit(self, examples: Examples) -> None:
        rows = self.sample(examples)
        self.find_patterns(examples, rows, view=lambda sequences: sequences)
        points = torch.cat([self.describe(batch) for batch in examples.in_batches(rows)])
        self.discriminate(points, examples.labels[rows], examples.locations[rows])

    def multiply_adds(self, frames: int) -> int:
        matching = self.filters.numel() * self.positions * ((frames - self.patch[0]) // 2 + 1)
        if self.slow:
            matching += self.slow.filters.numel() * self.positions * (frames // _SLOWING // 2)
        bands = len(self.statistics.cosines)
        return matching + frames * bands * (frames + bands) + self.weights.numel()
