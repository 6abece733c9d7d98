"""Perceptrons over stacked frames: Valenti's, Vij and Aggarwal's, and the DCASE 2017 baseline."""

import torch
from torch import nn

from soundscene.models import settings
from soundscene.models.layers import WIDE, Dropout, Linear, fast_layers_win
from soundscene.models.network import Network, glorot
from soundscene.models.valenti import KERAS_EPSILON


class Mlp(Network):
    def __init__(self, sizes: settings.Mlp, inputs: int, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for units in sizes.hidden:
            self.layers.append(Linear(inputs, units))
            if sizes.batch_norm:
                self.layers.append(nn.BatchNorm1d(units, KERAS_EPSILON))
            self.layers.append(nn.LeakyReLU(sizes.slope, inplace=True))
            self.layers.append(Dropout(sizes.dropout))
            inputs = units
        self.layers.append(nn.Linear(inputs, classes))
        glorot(self)
        for weight in self.parameters():
            if sizes.uniform and weight.ndim > 1:
                nn.init.uniform_(weight, -sizes.uniform, sizes.uniform)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.layers(sequences.flatten(1))

    def at(self, frames: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        """Where a sequence starts at nearly every frame, the first layer is a convolution."""
        first, *rest = self.layers
        assert isinstance(first, nn.Linear)
        dense = 2 * len(index) >= len(frames)
        if not (dense and first.out_features >= WIDE and fast_layers_win(self, frames)):
            return super().at(frames, index)
        from soundscene.models import fast

        return nn.Sequential(*rest)(fast.slide(frames, first)[index[:, 0]])
