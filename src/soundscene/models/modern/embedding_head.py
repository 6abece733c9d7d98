"""``clap``: a linear head on a pretrained encoder's frames, which starts from the class names.

A frame ends with a unit vector that can be compared with those of words. The values before it,
from before the encoder's projection, tell fine-grained scenes apart better.
"""

from typing import Annotated

import numpy as np
import pydantic
import torch
from torch.nn import functional

from soundscene.common.errors import SoundsceneError
from soundscene.common.schema import Positive
from soundscene.models import calibration
from soundscene.models.modern import discriminant
from soundscene.models.network import Examples, Fitted, Judgement, balanced_sample

_MOST_FRAMES = 50_000
#: What a cosine with a name is multiplied by, at most. CLAP was trained with about this.
NAME_SCALE = 28.0
#: Names are used only if they make the training labels this many nats likelier than chance does.
_EVIDENCE = 3.0
#: With more locations a class than this, the names count for less and less.
_TRUSTED_UP_TO = 2
_UNFAMILIAR_QUANTILE = 0.02
#: The cosine with the nearest class under which sound is unfamiliar: with few frames, and many.
_LAXEST, _STRICTEST = 0.33, 0.53
_RIVALS_HANDICAP = 0.1


def _name_scale(cosines: torch.Tensor, labels: np.ndarray, locations: np.ndarray) -> float:
    """How far the names can be trusted. Nothing was fitted to them, so one clip a class shows it.

    ``cosines`` is (frame, class). A location's frames of one class count as one example.
    """
    cells, numbers = np.unique(np.c_[labels, locations], axis=0, return_inverse=True)
    means = discriminant.group_means(cosines, torch.from_numpy(numbers), len(cells))
    truths, classes = torch.from_numpy(cells[:, 0]), cosines.shape[1]
    scale = min(1 / calibration.fit_temperature(means.double().numpy(), cells[:, 0]), NAME_SCALE)
    gain = len(cells) * (np.log(classes) - functional.cross_entropy(scale * means, truths).item())
    # Very few examples cannot give that much evidence, however right the names are.
    if gain < min(_EVIDENCE, 0.5 * len(cells) * np.log(classes)):
        return 0.0
    return scale * min(1, _TRUSTED_UP_TO * classes / len(cells)) ** 0.5


def _prototypes(units: torch.Tensor, labels: torch.Tensor, classes: int) -> torch.Tensor:
    return functional.normalize(discriminant.group_means(units, labels, classes)).T


def _least_cosine(
    units: torch.Tensor, labels: np.ndarray, locations: np.ndarray, classes: int
) -> float:
    """The cosine with the nearest class that nearly all frames from a new location reach."""
    targets, cosines = torch.tensor(labels), [torch.ones(1)]
    for held in discriminant.inner_folds(labels, locations):
        prototypes = _prototypes(units[~held], targets[~held], classes)
        cosines.append((units[held & torch.isin(targets, targets[~held])] @ prototypes).amax(1))
    most = _LAXEST + (_STRICTEST - _LAXEST) * len(units) / (len(units) + 100)
    return min(torch.cat(cosines).quantile(_UNFAMILIAR_QUANTILE).item(), most)


class EmbeddingHead(Fitted):
    weights: torch.Tensor  # value, class
    biases: torch.Tensor
    centre: torch.Tensor  # these two undo the normalization of the unit vector
    scale: torch.Tensor
    prototypes: torch.Tensor  # value of the unit vector, class
    rivals: torch.Tensor  # the same for sound that is no class; there may be none
    least_cosine: torch.Tensor

    def __init__(
        self,
        classes: int,
        *,
        shrinkage: Positive,
        location_weight: Annotated[Positive, pydantic.Field(ge=1)],
    ) -> None:
        super().__init__()
        self.classes, self.shrinkage, self.location_weight = classes, shrinkage, location_weight

    def from_names(self, names: np.ndarray, rivals: np.ndarray, values: int, least: float) -> None:
        """A head without training, for frames of so many ``values`` that are not normalized."""
        before = np.zeros((values - names.shape[1], self.classes))
        self.keep(weights=np.r_[before, NAME_SCALE * names.T], biases=np.zeros(self.classes))
        self.keep(centre=np.zeros(names.shape[1]), scale=np.ones(names.shape[1]))
        self.keep(prototypes=names.T, rivals=rivals.T, least_cosine=np.array([least]))

    def fit(self, examples: Examples) -> torch.Tensor:
        if examples.name_vectors is None:
            raise SoundsceneError("an embedding_head needs a block of features with an encoder.")
        names = torch.tensor(examples.name_vectors).T
        width = len(names)
        self.keep(centre=examples.mean[-width:].clone(), scale=examples.std[-width:].clone())
        rows = balanced_sample(examples.labels, _MOST_FRAMES, examples.seed)
        labels, locations = examples.labels[rows], examples.locations[rows]
        frames = examples.read(rows)
        units, points = self.embed(frames), frames.mean(1)[:, :-width]

        spread = points.square().mean().sqrt() + 1e-6
        found, held_out = discriminant.fit(
            points / spread, labels, locations, self.classes, self.shrinkage, self.location_weight
        )
        # Some names are near to all sound. Taking each one's mean away makes up for that.
        targets = torch.tensor(labels)
        usual = discriminant.group_means(units, targets, self.classes)[targets.unique()].mean(0)
        names *= _name_scale((units - usual) @ names, labels, locations)
        self.keep(weights=torch.cat([found.weights / spread, self.scale[:, None] * names]))
        self.keep(biases=found.biases + (self.centre - usual) @ names)

        least = _least_cosine(units, labels, locations, self.classes)
        self.keep(prototypes=_prototypes(units, targets, self.classes), rivals=names[:, :0])
        self.keep(least_cosine=torch.tensor([least]))
        return examples.spread_over_all(rows, held_out.logits + (units - usual) @ names)

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        return sequences.mean(1)[:, -len(self.centre) :] * self.scale + self.centre

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return sequences.mean(1) @ self.weights + self.biases

    def judge(self, frames: torch.Tensor, index: torch.Tensor) -> Judgement:
        """Sound is unfamiliar if no class is near, or a rival is much nearer."""
        sequences = frames[index]
        units = self.embed(sequences)
        bars = [self.least_cosine.expand(len(units), 1), units @ self.rivals - _RIVALS_HANDICAP]
        shortfall = torch.cat(bars, 1).amax(1) - (units @ self.prototypes).amax(1)
        return Judgement(self(sequences), (NAME_SCALE * shortfall).sigmoid())

    def multiply_adds(self, frames: int) -> int:
        """Of the head alone. The encoder is part of the front end."""
        return self.weights.numel()
