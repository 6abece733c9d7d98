"""A network with all that turns a clip's frames into one answer."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import nn

from soundscene.models import compact, gmm, mlp, settings, svm, texture, valenti, vij
from soundscene.models.network import Network

_BATCH_FRAMES = 14_400  # scored at once: 96 sequences of three seconds


def _build(blueprint: settings.Blueprint) -> Network:
    sizes, frames, values = blueprint.network, blueprint.frames, blueprint.values
    match sizes:
        case settings.Cnn2():
            return valenti.Cnn2(sizes, values, blueprint.classes)
        case settings.Cnn1():
            return valenti.Cnn1(sizes, values, blueprint.classes)
        case settings.Mlp():
            return mlp.Mlp(sizes, frames * values, blueprint.classes)
        case settings.Recurrent():
            return vij.Recurrent(sizes, values, blueprint.classes)
        case settings.FlatCnn():
            return vij.FlatCnn(sizes, frames, values, blueprint.classes)
        case settings.Gmm():
            return gmm.Gmm(sizes, values, blueprint.classes)
        case settings.Svm():
            return svm.Svm(sizes, blueprint.classes)
        case settings.Compact():
            return compact.Compact(sizes, values, blueprint.classes)
        case settings.Texture():
            return texture.Texture(sizes, frames, values, blueprint.classes)


def wrapped(index: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    """``index % len(rows)``, in a form that ONNX export keeps for any length."""
    return index % torch.full((), rows.shape[0], dtype=index.dtype)


class Classifier(nn.Module):
    """Normalizes a clip, cuts it into sequences and pools their scores (Valenti's Fig. 1)."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, blueprint: settings.Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        self.network = _build(blueprint)
        self.register_buffer("mean", torch.zeros(blueprint.values))
        self.register_buffer("std", torch.ones(blueprint.values))

    def normalize(self, frames: torch.Tensor) -> torch.Tensor:
        return (frames - self.mean) / self.std

    def starts(self, length: int) -> torch.Tensor:
        """Where a clip's sequences start. One more ends at the clip's end if half a hop is left."""
        last, hop = torch.sym_max(length - self.blueprint.frames, 0), self.blueprint.hop
        return (torch.arange((last + hop // 2) // hop + 1) * hop).clamp(max=last)

    def _evidence(self, logits: torch.Tensor) -> torch.Tensor:
        """What each sequence adds to its clip's total. The last column counts sequences."""
        scores = logits if self.blueprint.decision == "product" else logits.softmax(1)
        classes = torch.arange(logits.shape[1], device=logits.device)
        votes = logits.argmax(1, keepdim=True) == classes
        return torch.cat([scores, votes.to(scores.dtype), torch.ones_like(scores[:, :1])], 1)

    def _decide(self, totals: torch.Tensor) -> torch.Tensor:
        classes = self.blueprint.classes
        mean, votes = totals[:, :classes] / totals[:, -1:], totals[:, classes:-1]
        if self.blueprint.decision == "product":
            return mean.log_softmax(1)
        if self.blueprint.decision == "vote":  # the mean is one more vote, so it only breaks ties
            mean = (votes + mean) / (totals[:, -1:] + 1)
        return mean.clamp(min=1e-12).log()

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        """One clip's log-probabilities. A clip shorter than a sequence is repeated to fill it."""
        index = self.starts(frames.shape[0])[:, None] + torch.arange(self.blueprint.frames)
        logits = self.network(self.normalize(frames)[wrapped(index, frames)])
        return self._decide(self._evidence(logits).sum(0, keepdim=True))[0]

    def _batches(
        self, clips: Iterable[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Pieces of clips end to end, where their sequences start, and whose each one is."""
        length = self.blueprint.frames
        size = max(1, _BATCH_FRAMES // min(length, 4 * self.blueprint.hop))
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
    def score(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        """`forward` for many clips, in batches of even size however long the clips are."""
        self.eval()
        totals = torch.zeros(len(clips), 2 * self.blueprint.classes + 1, dtype=torch.float64)
        for arrays in self._batches(clips):
            frames, starts = (torch.from_numpy(a).to(self.mean.device) for a in arrays[:2])
            index = starts[:, None] + torch.arange(self.blueprint.frames, device=starts.device)
            logits = self.network.at(self.normalize(frames), index)
            totals.index_add_(0, torch.from_numpy(arrays[2]), self._evidence(logits).cpu().double())
        return self._decide(totals).numpy()
