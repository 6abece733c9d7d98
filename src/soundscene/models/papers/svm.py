"""Vij and Aggarwal's comparison: a Gaussian-kernel SVM, each class against the rest."""

import numpy as np
import torch

from soundscene.common.schema import Count, Positive
from soundscene.models.network import Examples, Fitted, balanced_sample


def _summary(sequences: torch.Tensor) -> torch.Tensor:
    return torch.cat([sequences.mean(1), sequences.std(1, correction=0)], 1)


class Svm(Fitted):
    """Reads each value's mean and standard deviation over a sequence."""

    centre: torch.Tensor
    scale: torch.Tensor  # includes the kernel's width
    support: torch.Tensor  # vector, value
    duals: torch.Tensor  # vector, class
    intercepts: torch.Tensor

    def __init__(self, classes: int, *, c: Positive, most_sequences: Count) -> None:
        super().__init__()
        self.classes, self.c, self.most_sequences = classes, c, most_sequences

    def fit(self, examples: Examples) -> None:
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        labels = examples.labels
        rows = balanced_sample(labels, self.most_sequences, examples.seed)  # the cost is quadratic
        points = torch.cat([_summary(part) for part in examples.in_batches(rows)]).double().numpy()
        centre = points.mean(0)
        scale = (points.std(0) + 1e-3) * np.sqrt(points.shape[1])
        points = (points - centre) / scale
        kernel = rbf_kernel(points, gamma=1)
        duals = np.zeros((len(rows), self.classes))
        intercepts = np.full(self.classes, -10.0)  # a class without clips never wins
        for label in np.unique(labels):
            machine = SVC(C=self.c, kernel="precomputed").fit(kernel, labels[rows] == label)
            duals[machine.support_, label] = machine.dual_coef_[0]
            intercepts[label] = machine.intercept_[0]
        used = duals.any(axis=1)
        self.keep(centre=centre, scale=scale, support=points[used])
        self.keep(duals=duals[used], intercepts=intercepts)

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        return (_summary(sequences) - self.centre) / self.scale

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        points = self.embed(sequences)
        lengths = points.square().sum(1, keepdim=True) + self.support.square().sum(1)
        return torch.exp(2 * points @ self.support.T - lengths) @ self.duals + self.intercepts
