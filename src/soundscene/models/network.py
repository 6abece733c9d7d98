"""What all networks have in common."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from soundscene.models.recipe import NetworkBlock

#: Reads the normalized (sequence, frame, band) training sequences with the given numbers.
Reader = Callable[[np.ndarray], torch.Tensor]


class Network(nn.Module):
    """Maps normalized sequences (batch, frame, band) to logits (batch, class)."""

    @staticmethod
    def fewest_frames(settings: dict[str, Any]) -> int:
        """The shortest sequence that a network with these settings can read."""
        return 1

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        """(batch, value): what the last layer reads or, where there is none, the logits."""
        return self(sequences)

    def multiply_adds(self, frames: int) -> int:
        """For one sequence, by the direct algorithm. By default each weight is used once."""
        return sum(weight.numel() for weight in self.parameters() if weight.ndim > 1)

    def at(self, frames: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        """Logits for the sequences ``frames[index]``. A network may exploit their overlap."""
        return self(frames[index])

    def for_saving(self, block: NetworkBlock) -> tuple[NetworkBlock, "Network"]:
        """The trained network in a form that a saved model can hold, and the block to build it."""
        return block, self


class Fitted(Network):
    """A network whose parameters are solved for, not trained.

    Their sizes may follow the data, so a subclass only declares them, as annotations.
    """

    def fit(self, read: Reader, labels: np.ndarray, locations: np.ndarray, seed: int) -> None:
        """Learn from training sequences, given each one's class and location as numbers."""
        raise NotImplementedError

    def keep(self, **values: np.ndarray | torch.Tensor) -> None:
        for name, value in values.items():
            tensor = torch.as_tensor(value, dtype=torch.float32).contiguous()
            self.register_parameter(name, nn.Parameter(tensor, requires_grad=False))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        self.keep(**{name: state[prefix + name] for name in inspect.get_annotations(type(self))})
        super()._load_from_state_dict(state, prefix, *rest)


def balanced_sample(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most ``most`` row numbers, in order. Only the largest classes are thinned."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    class_starts = np.searchsorted(labels[by_class], labels[by_class])
    rank_in_class = np.arange(len(labels)) - class_starts
    return np.sort(by_class[np.argsort(rank_in_class, kind="stable")[:most]])


def in_batches(rows: np.ndarray, size: int = 16) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))
