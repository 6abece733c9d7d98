"""The one loop that trains every network."""

import copy
import functools
import io
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from soundscene.common import files
from soundscene.common.errors import SoundsceneError
from soundscene.models.classifier import Classifier
from soundscene.models.recipe import Training
from soundscene.training import augmentation, replay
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


@dataclass
class History:
    """What has happened in a training so far."""

    last_epoch: int  # as now expected; validation moves it
    curve: list[dict[str, float]] = field(default_factory=list)  # one point an epoch
    best: dict[str, float] | None = None  # the point with the highest validation accuracy
    best_weights: dict[str, torch.Tensor] | None = None
    seconds: float = 0.0


class Trainer:
    def __init__(
        self,
        classifier: Classifier,
        training: Training,
        sequences: Sequences,
        labels: np.ndarray,  # of each clip that the sequences are cut from
        seed: int,
        epochs: int,
    ) -> None:
        self.classifier, self.training, self.sequences = classifier, training, sequences
        self.seed, self.epochs = seed, epochs
        self.targets = torch.from_numpy(labels[sequences.clips]).to(sequences.device)
        counts = self.targets.bincount(minlength=classifier.architecture.classes)
        # Given each class's share for free, the network need not learn it (logit adjustment).
        self.priors = counts.clamp(min=1).log() * training.balanced
        self._classes = torch.arange(len(counts), device=sequences.device)
        self.optimizer = _OPTIMIZERS[training.optimizer](
            classifier.parameters(),
            training.learning_rate,
            eps=_EPSILON,
            weight_decay=training.weight_decay,
        )
        self.edges = batch_edges(len(sequences), training.batch)
        self.replayed: replay.Replayed | None = None
        self.schedule = None
        if training.one_cycle:
            self.schedule = torch.optim.lr_scheduler.OneCycleLR(
                self.optimizer,
                training.learning_rate,
                total_steps=epochs * (len(self.edges) + 1) + 1,
                pct_start=_WARM_UP,
                cycle_momentum=False,
            )

    def loss(self, numbers: torch.Tensor) -> torch.Tensor:
        """Of the batch of these sequences."""
        inputs = self.classifier.normalize(self.sequences.read(numbers))
        targets = self.targets[numbers]
        if self.training.mixup:
            targets = (targets[:, None] == self._classes).float()
            inputs, targets = augmentation.mix(inputs, targets, self.training.mixup)
        if self.training.recolour:
            inputs = augmentation.recolour(inputs, self.training.recolour)
        return self.classifier.network.loss(inputs, targets, self.priors)

    def tune(self) -> None:
        """From now on use the tuned step for a GPU, if it agrees with the plain one."""
        # cuDNN's bfloat16 convolutions work on channels that lie last.
        for weight in (weight for weight in self.classifier.parameters() if weight.ndim == 4):
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)
        order = np.random.default_rng(self.seed).permutation(len(self.sequences))
        numbers = torch.from_numpy(order).to(self.sequences.device)
        self.replayed = replay.if_it_agrees(
            self.classifier, self.loss, numbers, self.training.batch
        )

    def step(self, numbers: torch.Tensor, count: int) -> torch.Tensor:
        """Learn from the training's batch number ``count``. Returns its loss."""
        if self.training.optimizer == "adam":
            # Keras 1.0.4 adds epsilon before correcting the bias, and torch after.
            self.optimizer.param_groups[0]["eps"] = _EPSILON / math.sqrt(1 - 0.999**count)
        if self.replayed and len(numbers) == self.training.batch:
            loss = self.replayed(numbers)
        else:
            loss = self.loss(numbers)
            self.optimizer.zero_grad()
            loss.backward()
        self.optimizer.step()
        if self.schedule:
            self.schedule.step()
        return loss.detach()

    def epoch(self, number: int, tick: Callable[[float], None] | None = None) -> float:
        """One pass. Its chance depends on the seed and ``number`` alone, so it can be resumed.

        During a long one, ``tick`` is told how many epochs are done.
        """
        rng = np.random.default_rng([self.seed, number])
        torch.manual_seed(int(rng.integers(2**62)))
        self.sequences.shift(rng, every_clip=self.training.time_shift)
        order = torch.from_numpy(rng.permutation(len(self.sequences))).to(self.sequences.device)
        batches = order.tensor_split(self.edges)
        self.classifier.train()
        total = torch.zeros((), device=order.device)
        for count, numbers in enumerate(batches, (number - 1) * len(batches) + 1):
            total += self.step(numbers, count)
            if tick and count % _TICK == 0 and len(batches) > _TICK:
                tick(count / len(batches))
        loss = total.item() / len(batches)
        if not loss < _DIVERGED:
            raise SoundsceneError(
                f"The loss diverged in epoch {number}: it is {loss:.3g}. Lower training.rate."
            )
        return loss

    def _save(self, history: History, checkpoint: Path) -> None:
        state = {
            "history": vars(history),
            "weights": self.classifier.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule and self.schedule.state_dict(),
        }
        content = io.BytesIO()
        torch.save(state, content)
        files.write_bytes(checkpoint, content.getvalue())

    def _resume(self, checkpoint: Path) -> History:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        self.classifier.load_state_dict(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        # Fused optimizers need each weight's moments to be laid out like it, on any device.
        for weight, moments in self.optimizer.state.items():
            for name in (name for name in moments if name != "step"):
                moments[name] = torch.empty_like(weight).copy_(moments[name])
        if self.schedule:
            self.schedule.load_state_dict(state["schedule"])
        return History(**state["history"])

    def _validate(self, history: History, measure: Callable[[], dict[str, float]]) -> None:
        """Check the latest epoch if it is due. A new best earns more patience."""
        rule, epoch, point = self.training.validation, len(history.curve), history.curve[-1]
        assert rule is not None
        if epoch % rule.every and epoch != history.last_epoch:
            return
        point |= measure()
        if not history.best or point["validation"] > history.best["validation"]:
            history.best = point
            history.best_weights = copy.deepcopy(self.classifier.state_dict())
            history.last_epoch = min(self.epochs, max(epoch + rule.patience, rule.least_epochs))

    def run(
        self,
        checkpoint: Path | None = None,
        report: Callable[[float, int], None] = lambda done, expected: None,
        measure: Callable[[], dict[str, float]] | None = None,
    ) -> History:
        """Train, going on from ``checkpoint`` if it exists. ``report`` is told the epochs done.

        With ``measure``, which gives training and validation accuracy, this is the non-full
        phase: it ends early when out of patience, and with the best weights that it saw.
        """
        history = History(last_epoch=self.epochs)
        if checkpoint and checkpoint.exists():
            history = self._resume(checkpoint)
        while len(history.curve) < history.last_epoch:
            began = time.perf_counter()
            epoch = len(history.curve) + 1
            loss = self.epoch(epoch, lambda done: report(done, history.last_epoch))
            history.curve.append({"epoch": epoch, "loss": loss})
            if measure:
                self._validate(history, measure)
            history.seconds += time.perf_counter() - began
            if checkpoint:
                self._save(history, checkpoint)
            report(epoch, history.last_epoch)
        if history.best_weights:
            self.classifier.load_state_dict(history.best_weights)
        return history


def batch_edges(sequences: int, batch: int) -> list[int]:
    """A last batch of one, which batch normalization cannot take, joins the one before."""
    return list(range(batch, sequences - 1, batch))
