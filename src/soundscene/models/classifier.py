"""A network with all that turns a clip's frames into one answer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from soundscene.models import building
from soundscene.models.recipe import Architecture

BATCH_FRAMES = 14_400  # scored at once: 96 sequences of three seconds


def wrapped(index: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    """``index % len(rows)``, in a form that ONNX export keeps for any length."""
    return index % torch.full((), rows.shape[0], dtype=index.dtype)


class Classifier(nn.Module):
    """Normalizes a clip, cuts it into sequences and pools their scores (Valenti's Fig. 1)."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, architecture: Architecture, project: Path | None = None) -> None:
        """A user's own network is found in ``project``."""
        super().__init__()
        self.architecture = architecture
        self.network = building.build(architecture, project)
        self.register_buffer("mean", torch.zeros(architecture.bands))
        self.register_buffer("std", torch.ones(architecture.bands))

    @classmethod
    def restore(cls, architecture: Architecture, weights: Mapping[str, np.ndarray]) -> Self:
        """A trained classifier, from its `weights`."""
        with torch.random.fork_rng([]):  # building draws initial weights
            classifier = cls(architecture)
        classifier.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return classifier.eval()

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().contiguous().numpy() for name, value in self.state_dict().items()}

    def normalize(self, frames: torch.Tensor) -> torch.Tensor:
        return (frames - self.mean) / self.std

    def starts(self, length: int) -> torch.Tensor:
        """Where a clip's sequences start. One more ends at the clip's end if half a hop is left."""
        hop = self.architecture.hop
        last = torch.sym_max(length - self.architecture.frames, 0)
        return (torch.arange((last + hop // 2) // hop + 1) * hop).clamp(max=last)

    def _evidence(self, frames: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        """What each sequence adds to its clip's totals: scores, votes, unfamiliarity and 1."""
        logits, unfamiliarity = self.network.judge(frames, index)
        scores = logits if self.architecture.decision == "product" else logits.softmax(1)
        classes = torch.arange(logits.shape[1], device=logits.device)
        votes = logits.argmax(1, keepdim=True) == classes
        ones = torch.ones_like(scores[:, :1])
        unfamiliar = 0 * ones if unfamiliarity is None else unfamiliarity[:, None]
        return torch.cat([scores, votes.to(scores.dtype), unfamiliar, ones], 1)

    def _decide(self, totals: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each clip's log-probabilities and mean unfamiliarity."""
        classes = self.architecture.classes
        scores, votes, unfamiliar, sequences = totals.split([classes, classes, 1, 1], dim=1)
        mean, unfamiliarity = scores / sequences, (unfamiliar / sequences)[:, 0]
        if self.architecture.decision == "product":
            return mean.log_softmax(1), unfamiliarity
        if (
            self.architecture.decision == "vote"
        ):  # the mean is one more vote, so it only breaks ties
            mean = (votes + mean) / (sequences + 1)
        return mean.clamp(min=1e-12).log(), unfamiliarity

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """`judge` of one clip. A clip shorter than a sequence is repeated to fill it."""
        index = self.starts(frames.shape[0])[:, None] + torch.arange(self.architecture.frames)
        evidence = self._evidence(self.normalize(frames), wrapped(index, frames))
        scores, unfamiliarity = self._decide(evidence.sum(0, keepdim=True))
        return scores[0], unfamiliarity[0]

    def _batches(
        self, clips: Iterable[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Pieces of clips end to end, where their sequences start, and whose each one is."""
        length = self.architecture.frames
        size = max(1, BATCH_FRAMES // min(length, 4 * self.architecture.hop))
        pieces, starts, owners, offset = [], [], list[int](), 0
        for number, clip in enumerate(clips):
            if len(clip) < length:
                clip = np.resize(clip, (length, clip.shape[1]))
            waiting = self.starts(len(clip)).numpy()
            while len(waiting):
                taken, waiting = np.split(waiting, [size - len(owners)])
                pieces.append(clip[taken[0] : taken[-1] + length])
                starts.append(taken - taken[0] + offset)
                owners += [number] * len(taken)
                offset += len(pieces[-1])
                if len(owners) == size:
                    yield np.concatenate(pieces), np.concatenate(starts), np.array(owners)
                    pieces, starts, owners, offset = [], [], [], 0
        if owners:
            yield np.concatenate(pieces), np.concatenate(starts), np.array(owners)

    @torch.no_grad()
    def _totals(
        self,
        clips: Sequence[np.ndarray],
        measure: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    ) -> torch.Tensor:
        """For each clip, the sum over its sequences of ``measure(frames, index)``."""
        self.eval()
        device, totals = self.mean.device, None
        steps = torch.arange(self.architecture.frames, device=device)
        for frames, starts, owners in self._batches(clips):
            normalized = self.normalize(torch.from_numpy(frames).to(device))
            values = measure(normalized, torch.from_numpy(starts).to(device)[:, None] + steps)
            if totals is None:
                totals = torch.zeros(len(clips), values.shape[1], dtype=torch.float64)
            totals.index_add_(0, torch.from_numpy(owners), values.cpu().double())
        assert totals is not None
        return totals

    def judge(self, clips: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """(clip, class) log-probabilities, and each clip's unfamiliarity, or 0 if none is known.

        The batches are of even size however long the clips are.
        """
        if not clips:
            return np.zeros((0, self.architecture.classes)), np.zeros(0)
        scores, unfamiliarity = self._decide(self._totals(clips, self._evidence))
        return scores.numpy(), unfamiliarity.numpy()

    def score(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        return self.judge(clips)[0]

    def embed(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        """(clip, value): the mean of the network's embedding over each clip's sequences."""
        totals = self._totals(clips, lambda frames, index: self.network.embed(frames[index]))
        counts = [len(self.starts(len(clip))) for clip in clips]
        return (totals.numpy() / np.c_[counts]).astype(np.float32)
