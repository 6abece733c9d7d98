"""Valenti's one layer of kernels that span all bands (section IV-C)."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from soundscene.common.schema import Count
from soundscene.models.layers import fast_layers_win
from soundscene.models.network import Network
from soundscene.models.papers import keras


class Cnn1(Network):
    """The bands are its channels. A kernel covers ``context`` frames."""

    def __init__(self, bands: int, classes: int, *, kernels: Count, context: Count) -> None:
        super().__init__()
        self.conv = nn.Conv2d(bands, kernels, (1, context))
        self.norm = nn.BatchNorm2d(kernels, keras.BATCH_NORM_EPSILON)
        self.output = nn.Linear(kernels, classes)
        keras.glorot(self)
        # Keras sees one channel and a kernel of bands x context, which changes the fans.
        nn.init.xavier_uniform_(self.conv.weight.view(kernels, 1, bands, context))

    @staticmethod
    def fewest_frames(settings: dict[str, Any]) -> int:
        return settings["context"]

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        if fast_layers_win(self, sequences):
            from soundscene.models import fast

            peaks = fast.last_block(sequences[:, None], self.conv, self.norm, 1)
        else:
            maps = self.norm(self.conv(sequences.mT[:, :, None])).relu()  # 2048 x 1 x 136
            peaks = functional.max_pool2d(maps, maps.shape[2:])
        return peaks.flatten(1)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.output(self.embed(sequences))

    def multiply_adds(self, frames: int) -> int:
        positions = frames - self.conv.kernel_size[1] + 1
        return self.conv.weight.numel() * positions + self.output.weight.numel()
