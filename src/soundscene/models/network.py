"""What all networks have in common."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from soundscene.models.recipe import NetworkBlock


class Judgement(NamedTuple):
    """What a network says of a batch of sequences."""

    logits: torch.Tensor  # sequence, class
    #: From 0 to 1 for each sequence; over a half is unlike any class. None if it cannot tell.
    unfamiliarity: torch.Tensor | None = None


class Examples(NamedTuple):
    """The training sequences, for what is fitted to them in one go."""

    read: Callable[[np.ndarray], torch.Tensor]  # from their numbers to (sequence, frame, band)
    labels: np.ndarray  # of each sequence
    locations: np.ndarray
    seed: int
    mean: torch.Tensor = torch.zeros(())  # of each band, by which they were normalized
    std: torch.Tensor = torch.ones(())
    name_vectors: np.ndarray | None = None  # class, value: if the front end knows words

    def in_batches(self, rows: np.ndarray, size: int = 16) -> Iterator[torch.Tensor]:
        return map(self.read, np.split(rows, range(size, len(rows), size)))

    def spread_over_all(self, rows: np.ndarray, logits: torch.Tensor) -> torch.Tensor:
        """The logits of some sequences, among rows of NaN for all the others."""
        spread = torch.full((len(self.labels), logits.shape[1]), torch.nan)
        spread[rows] = logits
        return spread


class Network(nn.Module):
    """Maps normalized sequences (batch, frame, band) to logits (batch, class)."""

    @staticmethod
    def fewest_frames(settings: dict[str, Any]) -> int:
        """The shortest sequence that a network with these settings can read."""
        return 1

    def prepare(self, examples: Examples) -> None:
        """Learn whatever is solved for, before any training by gradient."""

    def loss(
        self, sequences: torch.Tensor, targets: torch.Tensor, priors: torch.Tensor
    ) -> torch.Tensor:
        """What training makes small. ``priors`` are added to the logits."""
        return functional.cross_entropy(self(sequences) + priors, targets)

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        """(batch, value): what the last layer reads or, where there is none, the logits."""
        return self(sequences)

    def multiply_adds(self, frames: int) -> int:
        """For one sequence, by the direct algorithm. By default each weight is used once."""
        return sum(weight.numel() for weight in self.parameters() if weight.ndim > 1)

    def judge(self, frames: torch.Tensor, index: torch.Tensor) -> Judgement:
        """Of the sequences ``frames[index]``. A network may exploit their overlap."""
        return Judgement(self(frames[index]))

    def for_saving(self, block: NetworkBlock) -> tuple[NetworkBlock, "Network"]:
        """The trained network in a form that a saved model can hold, and the block to build it."""
        return block, self


class Fitted(Network):
    """A network whose parameters are solved for, not trained.

    Their sizes may follow the data, so a subclass only declares them, as annotations.
    """

    def fit(self, examples: Examples) -> torch.Tensor | None:
        """May return each sequence's logits from when its location was held out, or NaN."""
        raise NotImplementedError

    def keep(self, **values: np.ndarray | torch.Tensor) -> None:
        for name, value in values.items():
            tensor = torch.as_tensor(value, dtype=torch.float32).contiguous()
            self.register_parameter(name, nn.Parameter(tensor, requires_grad=False))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        kinds = [kind for kind in type(self).__mro__ if issubclass(kind, Fitted)]
        names = [name for kind in kinds for name in inspect.get_annotations(kind)]
        self.keep(**{name: state[prefix + name] for name in names})
        super()._load_from_state_dict(state, prefix, *rest)


def balanced_sample(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most ``most`` row numbers, in order. Only the largest classes are thinned."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    class_starts = np.searchsorted(labels[by_class], labels[by_class])
    rank_in_class = np.arange(len(labels)) - class_starts
    return np.sort(by_class[np.argsort(rank_in_class, kind="stable")[:most]])
