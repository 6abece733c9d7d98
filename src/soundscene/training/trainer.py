"""The one loop that trains every network."""

import functools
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
from soundscene.training import augmentation
from soundscene.training.sequences import Sequences

_EPSILON = 1e-8
_OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": functools.partial(torch.optim.Adam, fused=True),
    "adamw": functools.partial(torch.optim.AdamW, fused=True),
    "rmsprop": functools.partial(torch.optim.RMSprop, alpha=0.9),
}
_TICK = 50  # batches
_WARM_UP = 0.15  # of a cycle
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
        counts = self.targets.bincount(minlength=classifier.blueprint.classes)
        # Given each class's share for free, the network need not learn it (logit adjustment).
        self.priors = counts.clamp(min=1).log() * training.balanced
        self.optimizer = _OPTIMIZERS[training.optimizer](
            classifier.parameters(), training.rate, eps=_EPSILON, weight_decay=training.weight_decay
        )
        # A last batch of one, which batch normalization cannot take, joins the one before.
        self.edges = list(range(training.batch, len(sequences) - 1, training.batch))

    def step(self, numbers: torch.Tensor, count: int, total: int) -> torch.Tensor:
        """Learn from batch number ``count`` of the training's ``total``. Returns its loss."""
        training, group = self.training, self.optimizer.param_groups[0]
        if training.one_cycle:
            done = count / (total + 1)
            rise = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            group["lr"] = training.rate * math.sin(rise * math.pi / 2) ** 2
        if training.optimizer == "adam":
            # Keras 1.0.4 adds epsilon before correcting the bias, and torch after.
            group["eps"] = _EPSILON / math.sqrt(1 - 0.999**count)
        inputs = self.classifier.normalize(self.sequences.read(numbers))
        targets = self.targets[numbers]
        if training.mixup:
            targets = functional.one_hot(targets, len(self.priors)).float()
            inputs, targets = augmentation.mix(inputs, targets, training.mixup)
        if training.recolour:
            inputs = augmentation.recolour(inputs, training.recolour)
        loss = functional.cross_entropy(self.classifier.network(inputs) + self.priors, targets)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def epoch(self, number: int, epochs: int, tick: Callable[[float], None] | None = None) -> float:
        """One pass. Its chance depends on the seed and ``number`` alone, so it can be resumed.

        During a long one, ``tick`` is told how many epochs are done.
        """
        rng = np.random.default_rng([self.seed, number])
        torch.manual_seed(int(rng.integers(2**62)))
        if self.training.time_shift:
            self.sequences.shift(rng)
        order = torch.from_numpy(rng.permutation(len(self.sequences))).to(self.sequences.device)
        batches = order.tensor_split(self.edges)
        self.classifier.train()
        total = torch.zeros((), device=order.device)
        for count, numbers in enumerate(batches, (number - 1) * len(batches) + 1):
            total += self.step(numbers, count, epochs * len(batches))
            if tick and count % _TICK == 0 and len(batches) > _TICK:
                tick(count / len(batches))
        if not (loss := total.item() / len(batches)) < _DIVERGED:
            raise SoundsceneError(
                f"The loss diverged in epoch {number}: it is {loss:.3g}. Lower training.rate."
            )
        return loss

    def run(
        self,
        epochs: int,
        checkpoint: Path,
        report: Callable[[float, int], None],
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
            loss = self.epoch(epoch, epochs, lambda done: report(done, state["last"]))
            curve.append(point := {"epoch": epoch, "loss": loss})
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
