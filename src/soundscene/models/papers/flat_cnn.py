"""The convolutional network of Vij and Aggarwal (section 7)."""

from typing import Annotated, Any

import pydantic
import torch
from torch import nn

from soundscene.common.schema import Count, Share
from soundscene.models.layers import Dropout
from soundscene.models.network import Network
from soundscene.models.papers import keras


class FlatCnn(Network):
    """Unpadded convolutions without pooling, flattened into the output layer."""

    def __init__(
        self,
        frames: int,
        bands: int,
        classes: int,
        *,
        kernels: Annotated[tuple[Count, ...], pydantic.Field(min_length=1)],
        kernel_size: Count,
        slope: Share,  # of the ReLU below zero
        dropout: Share,
    ) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        self._convolving = 0  # multiply-adds
        channels = 1
        for count in kernels:
            conv = nn.Conv2d(channels, count, kernel_size)
            self.layers.extend([conv, nn.LeakyReLU(slope, inplace=True)])
            channels = count
            frames -= kernel_size - 1
            bands -= kernel_size - 1
            self._convolving += conv.weight.numel() * frames * bands
        self.dropout = Dropout(dropout)
        self.output = nn.Linear(channels * frames * bands, classes)  # 32 x 6 x 36
        keras.glorot(self)

    @staticmethod
    def fewest_frames(settings: dict[str, Any]) -> int:
        return len(settings["kernels"]) * (settings["kernel_size"] - 1) + 1

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        maps = self.layers(sequences[..., None].permute(0, 3, 1, 2))  # channels last in memory
        return maps.permute(0, 2, 3, 1).flatten(1)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.output(self.dropout(self.embed(sequences)))

    def multiply_adds(self, frames: int) -> int:
        return self._convolving + self.output.weight.numel()
