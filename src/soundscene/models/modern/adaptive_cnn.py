"""Half of ``modern``: the compact network, shown only what can be trusted of each sequence."""

import numpy as np
import torch

from soundscene.common.schema import Count, Share
from soundscene.models.modern.compact import Compact
from soundscene.models.modern.conditions import TO_4_KHZ, TO_7_KHZ, Condition, Gate
from soundscene.models.network import Examples, Judgement

#: The conditions that it meets, and each one's share of a training batch.
_SHARES = {
    # A wrong level misleads this network badly, so only the usual ones are trusted.
    Condition(1, "nothing", level_quantile=0.85): 0.42,
    Condition(1, "gain"): 0.25,
    Condition(TO_7_KHZ, "nothing"): 0.1,
    Condition(TO_7_KHZ, "colour"): 0.1,
    Condition(TO_4_KHZ, "nothing"): 0.1,
    Condition(TO_4_KHZ, "colour"): 0.03,
}


class AdaptiveCnn(Compact):
    def __init__(
        self, bands: int, classes: int, *, kernels: tuple[Count, Count, Count], dropout: Share
    ) -> None:
        super().__init__(bands, classes, kernels=kernels, dropout=dropout)
        self.gate = Gate(list(_SHARES), bands)

        def constant(values: object) -> torch.Tensor:
            return torch.nn.Buffer(torch.tensor(np.array(values, np.float32)), persistent=False)

        self.trusted = constant([np.arange(bands) < each.bands(bands) for each in _SHARES])
        self.colourless = constant([each.changed == "colour" for each in _SHARES])
        self.levelless = constant([each.changed == "gain" for each in _SHARES])
        self.edges = constant(np.cumsum(list(_SHARES.values()))[:-1])

    def prepare(self, examples: Examples) -> None:
        self.gate.fit(examples)

    def _view(self, sequences: torch.Tensor, conditions: torch.Tensor) -> torch.Tensor:
        """Zero for the bands that are not trusted, and no level or colour if that is not."""
        spectra = sequences.mean(1, keepdim=True)
        colours = self.colourless[conditions, None, None] * spectra
        levels = self.levelless[conditions, None, None] * spectra.mean(2, keepdim=True)
        return (sequences - colours - levels) * self.trusted[conditions, None]

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        if self.training:
            draws = torch.rand(len(sequences), device=sequences.device)
            sequences = self._view(sequences, torch.bucketize(draws, self.edges))
        return super().forward(sequences)

    def judge(self, frames: torch.Tensor, index: torch.Tensor) -> Judgement:
        sequences = frames[index]
        return Judgement(self(self._view(sequences, self.gate(sequences))))
