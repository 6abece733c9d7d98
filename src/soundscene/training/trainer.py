"""The one loop that trains every network."""

import io
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from soundscene import files
from soundscene.errors import SoundsceneError
from soundscene.models.classifier import Classifier
from soundscene.models.settings import Training
from soundscene.training.sequences import Sequences

_EPSILON = 1e-8
_DIVERGED = 1e4  # a mean loss; guessing scores below 7


class Trainer:
    def __init__(
        self,
        classifier: Classifier,
        training: Training,
        sequences: Sequences,
        labels: np.ndarray,  # of each clip in the bank
        seed: int,
    ) -> None:
        self.classifier, self.training, self.sequences = classifier, training, sequences
        self.targets = torch.from_numpy(labels[sequences.clips]).to(sequences.device)
        self.seed = seed
        weights = list(classifier.parameters())
        self.optimizer: torch.optim.Optimizer
        if training.optimizer == "adam":
            self.optimizer = torch.optim.Adam(weights, training.rate, fused=True)
        else:
            self.optimizer = torch.optim.RMSprop(weights, training.rate, alpha=0.9, eps=_EPSILON)
        # A last batch of one, which batch normalization cannot take, joins the one before.
        self.edges = list(range(training.batch, len(sequences) - 1, training.batch))

    def step(self, numbers: torch.Tensor, count: int) -> torch.Tensor:
        """Learn from one batch, the ``count``-th since the start. Returns its loss."""
        if self.training.optimizer == "adam":
            # Keras 1.0.4 adds epsilon before correcting the bias, and torch after.
            self.optimizer.param_groups[0]["eps"] = _EPSILON / math.sqrt(1 - 0.999**count)
        inputs = self.classifier.normalize(self.sequences.read(numbers))
        loss = functional.cross_entropy(self.classifier.network(inputs), self.targets[numbers])
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def epoch(self, number: int) -> float:
        """One pass. Its chance depends on the seed and ``number`` alone, so it can be resumed."""
        rng = np.random.default_rng([self.seed, number])
        torch.manual_seed(int(rng.integers(2**62)))
        if self.training.time_shift:
            self.sequences.shift(rng)
        order = torch.from_numpy(rng.permutation(len(self.sequences))).to(self.sequences.device)
        batches = order.tensor_split(self.edges)
        self.classifier.train()
        total = torch.zeros((), device=order.device)
        for count, numbers in enumerate(batches, (number - 1) * len(batches) + 1):
            total += self.step(numbers, count)
        if not (loss := total.item() / len(batches)) < _DIVERGED:
            raise SoundsceneError(
                f"The loss diverged in epoch {number}: it is {loss:.3g}. Lower training.rate."
            )
        return loss

    def run(
        self,
        epochs: int,
        checkpoint: Path,
        report: Callable[[int, int], None],
        measure: Callable[[], dict[str, float]] | None = None,
    ) -> dict[str, Any]:
        """Train, going on from ``checkpoint`` if it exists, and return what happened.

        With ``measure``, which gives training and validation accuracy, this is the non-full
        phase: it ends early when out of patience, and with the best weights that it saw.
        """
        state: dict[str, Any] = {"curve": [], "last": epochs, "seconds": 0.0, "best": None}
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
            self.classifier.load_state_dict(state["weights"])
            self.optimizer.load_state_dict(state["optimizer"])
        rule, curve = self.training.validation, state["curve"]
        while len(curve) < state["last"]:
            began, epoch = time.perf_counter(), len(curve) + 1
            curve.append(point := {"epoch": epoch, "loss": self.epoch(epoch)})
            if measure and rule and (epoch % rule.every == 0 or epoch == state["last"]):
                point |= measure()
                if not state["best"] or point["validation"] > state["best"]["validation"]:
                    weights = {k: v.clone() for k, v in self.classifier.state_dict().items()}
                    state["best"] = point | {"weights": weights}
                    state["last"] = min(epochs, max(epoch + rule.patience, rule.least_epochs))
            state["seconds"] += time.perf_counter() - began
            state["weights"] = self.classifier.state_dict()
            state["optimizer"] = self.optimizer.state_dict()
            torch.save(state, saved := io.BytesIO())
            files.write_bytes(checkpoint, saved.getvalue())
            report(epoch, state["last"])
        if best := state["best"]:
            self.classifier.load_state_dict(best["weights"])
        kept = best["epoch"] if best else len(curve)
        return {"curve": curve, "kept_epoch": kept, "seconds": state["seconds"]}
