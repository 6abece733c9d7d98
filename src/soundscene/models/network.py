"""What all networks have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

#: Reads the normalized (sequence, frame, value) training sequences with the given numbers.
Reader = Callable[[np.ndarray], torch.Tensor]


class Network(nn.Module):
    """Maps normalized sequences (batch, frame, value) to logits (batch, class)."""

    def multiply_adds(self, frames: int) -> int:
        """For one sequence, by the direct algorithm. By default each weight is used once."""
        return sum(weight.numel() for weight in self.parameters() if weight.ndim > 1)

    def at(self, frames: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        """Logits for the sequences ``frames[index]``. A network may exploit their overlap."""
        return self(frames[index])


class Fitted(Network):
    """A network whose parameters are solved for, not trained. Their sizes may follow the data."""

    def fit(self, read: Reader, labels: np.ndarray, places: np.ndarray, seed: int) -> None:
        """Learn from training sequences, given each one's class and location as numbers."""
        raise NotImplementedError

    def keep(self, **values: np.ndarray | torch.Tensor) -> None:
        for name, value in values.items():
            tensor = torch.as_tensor(value, dtype=torch.float32).contiguous()
            self.register_parameter(name, nn.Parameter(tensor, requires_grad=False))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        self.keep(**{name: state[prefix + name] for name in self.__annotations__})
        super()._load_from_state_dict(state, prefix, *rest)


def balanced_sample(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most ``most`` row numbers, in order. Only the largest classes are thinned."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.argsort(rank, kind="stable")[:most]])


def in_batches(rows: np.ndarray, size: int = 16) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))


def glorot(module: nn.Module) -> None:
    """Initialize as Keras does: Glorot's uniform weights and zero biases."""
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
