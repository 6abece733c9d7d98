"""Perceptrons over stacked frames: Valenti's, Vij and Aggarwal's, and the DCASE 2017 baseline."""

from typing import Annotated

import pydantic
import torch
from torch import nn

from soundscene.common.schema import Count, Positive, Share
from soundscene.models.layers import WIDE, Dropout, Linear, fast_layers_win
from soundscene.models.network import Judgement, Network
from soundscene.models.papers import keras


class Mlp(Network):
    def __init__(
        self,
        frames: int,
        bands: int,
        classes: int,
        *,
        hidden: Annotated[tuple[Count, ...], pydantic.Field(min_length=1)],
        batch_norm: bool = False,
        slope: Share = 0.0,  # of the ReLU below zero
        dropout: Share = 0.0,
        uniform: Positive | None = None,  # the range of the initial weights; otherwise Glorot's
    ) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        inputs = frames * bands
        for units in hidden:
            self.layers.append(Linear(inputs, units))
            if batch_norm:
                self.layers.append(nn.BatchNorm1d(units, keras.BATCH_NORM_EPSILON))
            self.layers.append(nn.LeakyReLU(slope, inplace=True))
            self.layers.append(Dropout(dropout))
            inputs = units
        self.layers.append(nn.Linear(inputs, classes))
        keras.glorot(self)
        for weight in self.parameters():
            if uniform and weight.ndim > 1:
                nn.init.uniform_(weight, -uniform, uniform)

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.layers[:-1](sequences.flatten(1))

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.layers(sequences.flatten(1))

    def judge(self, frames: torch.Tensor, index: torch.Tensor) -> Judgement:
        """Where a sequence starts at nearly every frame, the first layer is a convolution."""
        first, *rest = self.layers
        assert isinstance(first, nn.Linear)
        is_worth_it = fast_layers_win(self, frames) and first.out_features >= WIDE
        if not (is_worth_it and 2 * len(index) >= len(frames)):
            return super().judge(frames, index)
        from soundscene.models import fast

        return Judgement(nn.Sequential(*rest)(fast.slide(frames, first)[index[:, 0]]))
