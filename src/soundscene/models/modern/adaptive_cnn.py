"""Half of ``modern``: the compact network, shown only what can be trusted of each sequence."""

import torch
from torch import nn
from torch.nn import functional

from soundscene.common.schema import Count, Share
from soundscene.models.modern import microphones
from soundscene.models.modern.compact import Compact
from soundscene.models.modern.conditions import TO_4_KHZ, TO_7_KHZ, Condition, Gate
from soundscene.models.network import Examples, Judgement

_CONDITIONS = (
    Condition(1, "nothing"),
    Condition(1, "gain"),
    Condition(TO_7_KHZ, "nothing"),
    Condition(TO_7_KHZ, "gain"),
    Condition(TO_7_KHZ, "colour"),
    Condition(TO_4_KHZ, "nothing"),
    Condition(TO_4_KHZ, "gain"),
    Condition(TO_4_KHZ, "colour"),
)
_WIDTHS = (1, TO_7_KHZ, TO_4_KHZ)
#: The shares of a training batch that lose their level, and their whole mean spectrum.
_LEVELLESS, _COLOURLESS = 0.3, 0.25
#: The network learns fewer sequences than this by heart, and is then too sure of its answers.
_PLENTY = 5000
_LEAST_TRUST = 0.3


class AdaptiveCnn(Compact):
    """The layers look only at nearby bands, so one pass trains a head for each bandwidth."""

    def __init__(
        self, bands: int, classes: int, *, kernels: tuple[Count, Count, Count], dropout: Share
    ) -> None:
        super().__init__(bands, classes, kernels=kernels, dropout=dropout)
        self.gate = Gate(_CONDITIONS, bands)
        self.trust = nn.Buffer(torch.ones(1))  # multiplies the logits
        self.level_bands = _CONDITIONS[-1].bands(bands)
        self.head_regions = [max(1, int(width * self.regions)) for width in _WIDTHS]
        self.narrow_heads = nn.ModuleList(
            self.new_head(regions, classes, dropout) for regions in self.head_regions[1:]
        )

        def constant(values: list) -> torch.Tensor:
            return nn.Buffer(torch.tensor(values), persistent=False)

        self.mean, self.std = constant([0.0] * bands), constant([1.0] * bands)  # for training
        self.top_bands = constant([each.bands(bands) - 1 for each in _CONDITIONS])
        self.levelless = constant([each.changed == "gain" for each in _CONDITIONS])
        self.colourless = constant([each.changed == "colour" for each in _CONDITIONS])
        self.head_numbers = constant([_WIDTHS.index(each.share) for each in _CONDITIONS])

    def prepare(self, examples: Examples) -> None:
        self.gate.fit(examples)
        self.trust[:] = min(max((len(examples.labels) / _PLENTY) ** 0.5, _LEAST_TRUST), 1)
        self.mean[:], self.std[:] = examples.mean, examples.std

    def _view(
        self, sequences: torch.Tensor, levelless: torch.Tensor, colourless: torch.Tensor
    ) -> torch.Tensor:
        """Take their level from some sequences, and their mean spectrum from others."""
        spectra = sequences.mean(1, keepdim=True)
        levels = spectra[..., : self.level_bands].mean(2, keepdim=True)
        return sequences - levelless[:, None, None] * levels - colourless[:, None, None] * spectra

    def _logits(self, sequences: torch.Tensor) -> torch.Tensor:
        """(head, sequence, class), from the widest head to the narrowest."""
        pooled = self.pooled(sequences)
        heads = zip([self.head, *self.narrow_heads], self.head_regions, strict=True)
        return torch.stack([head(pooled[..., :regions].flatten(1)) for head, regions in heads])

    def loss(
        self, sequences: torch.Tensor, targets: torch.Tensor, priors: torch.Tensor
    ) -> torch.Tensor:
        draws = torch.rand(len(sequences), device=sequences.device)
        levelless, colourless = draws < _LEVELLESS, draws > 1 - _COLOURLESS
        log_mels = microphones.some_too_quiet(sequences * self.std + self.mean)
        is_changed = (levelless | colourless)[:, None, None]
        seen = torch.where(is_changed, (log_mels - self.mean) / self.std, sequences)
        seen = self._view(seen, levelless, colourless)
        losses = [functional.cross_entropy(one + priors, targets) for one in self._logits(seen)]
        return torch.stack(losses).mean()

    def judge(self, frames: torch.Tensor, index: torch.Tensor) -> Judgement:
        sequences = frames[index]
        chosen = self.gate(sequences)
        # The highest trusted band stands in for those above it.
        bands = torch.arange(self.bands, device=frames.device).minimum(self.top_bands[chosen, None])
        trusted = sequences.gather(2, bands[:, None].expand_as(sequences))
        logits = self._logits(self._view(trusted, self.levelless[chosen], self.colourless[chosen]))
        heads = self.head_numbers[chosen][None, :, None].expand_as(logits[:1])
        # Without colour the network is right less often than it believes.
        trust = self.trust * torch.where(self.colourless[chosen, None], 0.5, 1.0)
        return Judgement(trust * logits.gather(0, heads)[0])
