"""The recurrent and convolutional networks of Vij and Aggarwal (sections 4 to 7)."""

import torch
from torch import nn

from soundscene.models import settings
from soundscene.models.layers import Dropout, Linear
from soundscene.models.network import Network, glorot


class Recurrent(Network):
    """One recurrent layer, its mean over time and a dense layer, as in Kong's code."""

    def __init__(self, sizes: settings.Recurrent, bands: int, classes: int) -> None:
        super().__init__()
        layer = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}[sizes.kind]
        self.recurrent = layer(bands, sizes.units, batch_first=True)
        self.head = nn.Sequential(
            Linear(sizes.units, sizes.dense),
            nn.ReLU(),
            Dropout(sizes.dropout),
            nn.Linear(sizes.dense, classes),
        )
        glorot(self.head)
        inputs, recurrent, bias, second_bias = (p.data for p in self.recurrent.parameters())
        for gate in inputs.split(sizes.units):
            nn.init.xavier_uniform_(gate)
        for gate in recurrent.split(sizes.units):
            nn.init.orthogonal_(gate)
        bias.zero_()
        second_bias.zero_()
        if sizes.kind == "lstm":
            bias[sizes.units : 2 * sizes.units] = 1  # the forget gate starts open

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.head(self.recurrent(sequences)[0].mean(1))

    def multiply_adds(self, frames: int) -> int:
        each_frame = sum(p.numel() for p in self.recurrent.parameters() if p.ndim > 1)
        return super().multiply_adds(frames) + each_frame * (frames - 1)


class FlatCnn(Network):
    """Unpadded convolutions without pooling, flattened into the output layer."""

    def __init__(self, sizes: settings.FlatCnn, frames: int, bands: int, classes: int) -> None:
        super().__init__()
        self.layers, channels, self._convolving = nn.Sequential(), 1, 0
        for kernels in sizes.kernels:
            conv = nn.Conv2d(channels, kernels, sizes.kernel_size)
            self.layers.extend([conv, nn.LeakyReLU(sizes.slope, inplace=True)])
            channels = kernels
            frames, bands = frames - sizes.kernel_size + 1, bands - sizes.kernel_size + 1
            self._convolving += conv.weight.numel() * frames * bands
        self.dropout = Dropout(sizes.dropout)
        self.output = nn.Linear(channels * frames * bands, classes)  # 32 x 6 x 36
        glorot(self)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        maps = self.layers(sequences[..., None].permute(0, 3, 1, 2))  # channels last in memory
        return self.output(self.dropout(maps.permute(0, 2, 3, 1).flatten(1)))

    def multiply_adds(self, frames: int) -> int:
        return self._convolving + self.output.weight.numel()
