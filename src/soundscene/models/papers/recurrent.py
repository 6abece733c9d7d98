"""The recurrent networks of Vij and Aggarwal (sections 4 to 6)."""

import torch
from torch import nn

from soundscene.common.schema import Count, Share
from soundscene.models.layers import Dropout, Linear
from soundscene.models.network import Network
from soundscene.models.papers import keras


class Rnn(Network):
    """One recurrent layer, its mean over time and a dense layer, as in Kong's code."""

    layer: type[nn.RNN | nn.LSTM | nn.GRU] = nn.RNN

    def __init__(
        self, bands: int, classes: int, *, units: Count, dense: Count, dropout: Share
    ) -> None:
        super().__init__()
        self.recurrent = self.layer(bands, units, batch_first=True)
        self.head = nn.Sequential(
            Linear(units, dense), nn.ReLU(), Dropout(dropout), nn.Linear(dense, classes)
        )
        keras.glorot(self.head)
        inputs, recurrent, bias, second_bias = (p.data for p in self.recurrent.parameters())
        for gate in inputs.split(units):
            nn.init.xavier_uniform_(gate)
        for gate in recurrent.split(units):
            nn.init.orthogonal_(gate)
        bias.zero_()
        second_bias.zero_()
        if self.layer is nn.LSTM:
            bias[units : 2 * units] = 1  # the forget gate starts open

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        states, _ = self.recurrent(sequences)
        dense, relu, dropout, _ = self.head
        return dropout(relu(dense(states.mean(1))))

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.head[-1](self.embed(sequences))

    def multiply_adds(self, frames: int) -> int:
        each_frame = sum(p.numel() for p in self.recurrent.parameters() if p.ndim > 1)
        return super().multiply_adds(frames) + each_frame * (frames - 1)


class Lstm(Rnn):
    layer = nn.LSTM


class Gru(Rnn):
    layer = nn.GRU
