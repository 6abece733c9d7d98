"""The DCASE 2013 and 2016 baselines: one mixture of diagonal Gaussians for each class."""

import warnings

import numpy as np
import torch

from soundscene.common.schema import Count, Positive
from soundscene.models.network import Examples, Fitted

_MOST_FRAMES = 1_000_000  # of one class: 5.5 hours, far more than 16 Gaussians can use


class Gmm(Fitted):
    """Scores are mean log-likelihoods of the frames, which rank classes as their sums do."""

    weights: torch.Tensor  # class, component
    means: torch.Tensor  # class, component, value
    variances: torch.Tensor

    def __init__(
        self,
        bands: int,
        classes: int,
        *,
        components: Count,
        iterations: Count,
        variance_floor: Positive,
    ) -> None:
        super().__init__()
        self.components, self.iterations = components, iterations
        self.variance_floor = variance_floor
        self.shape = (classes, components, bands)

    def fit(self, examples: Examples) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        weights = np.zeros(self.shape[:2])
        means, variances = np.zeros(self.shape), np.ones(self.shape)
        for label in np.unique(examples.labels):
            rows = np.flatnonzero(examples.labels == label)
            thinned = rows[:: len(rows) // _MOST_FRAMES + 1]
            frames = examples.read(thinned).flatten(0, 1).double().numpy()
            # A class with fewer frames than Gaussians repeats them.
            frames = np.resize(frames, (max(len(frames), self.components, 2), self.shape[2]))
            mixture = GaussianMixture(
                self.components,
                covariance_type="diag",
                reg_covar=self.variance_floor,
                max_iter=self.iterations,
                random_state=examples.seed,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                mixture.fit(frames)  # the baselines stop at their iteration limit too
            weights[label], means[label] = mixture.weights_, mixture.means_
            variances[label] = mixture.covariances_
        self.keep(weights=weights, means=means, variances=variances)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        means, variances = self.means.flatten(0, 1), self.variances.flatten(0, 1)
        constant = (means**2 / variances + (2 * torch.pi * variances).log()).sum(1)
        distance = sequences**2 @ (1 / variances).T - 2 * sequences @ (means / variances).T
        joint = self.weights.flatten().clamp(min=1e-30).log() - (distance + constant) / 2
        return joint.unflatten(2, self.shape[:2]).logsumexp(3).mean(1)

    def multiply_adds(self, frames: int) -> int:
        return 2 * self.means.numel() * frames
