"""The network that Valenti et al. propose (section III-B)."""

from typing import Annotated, Any

import pydantic
import torch
from torch import nn
from torch.nn import functional

from soundscene.common.schema import Count
from soundscene.models.layers import fast_layers_win
from soundscene.models.network import Network
from soundscene.models.papers import keras


def _odd(size: int) -> int:
    if size % 2 == 0:
        raise ValueError(f"it must be odd, such as {size + 1}, for maps to keep their size.")
    return size


class Cnn2(Network):
    def __init__(
        self,
        bands: int,
        classes: int,
        *,
        kernels: tuple[Count, Count],
        kernel_size: Annotated[Count, pydantic.AfterValidator(_odd)],
        pool: Annotated[Count, pydantic.Field(le=15)],  # the side of the first pooling window
        band_pool: Count,  # the height of the second, which spans all frames
    ) -> None:
        super().__init__()
        first, second = kernels
        self.bands = bands
        self.pool = min(pool, bands)
        self.band_pool = min(band_pool, bands // self.pool)
        self.conv1 = nn.Conv2d(1, first, kernel_size, padding=kernel_size // 2)
        self.norm1 = nn.BatchNorm2d(first, keras.BATCH_NORM_EPSILON)
        self.conv2 = nn.Conv2d(first, second, kernel_size, padding=kernel_size // 2)
        self.norm2 = nn.BatchNorm2d(second, keras.BATCH_NORM_EPSILON)
        self.output = nn.Linear(second * (bands // self.pool // self.band_pool), classes)
        keras.glorot(self)

    @staticmethod
    def fewest_frames(settings: dict[str, Any]) -> int:
        return settings["pool"]

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        images = sequences.mT  # 60 x 150 for three seconds
        if fast_layers_win(self, images) and not images.requires_grad:
            from soundscene.models import fast

            maps = fast.first_block(images, self.conv1, self.norm1, self.pool)
            peaks = fast.last_block(maps, self.conv2, self.norm2, self.band_pool)
        else:
            maps = self.norm1(self.conv1(images[:, None])).relu()  # 128 x 60 x 150
            maps = functional.max_pool2d(maps, self.pool)  # 128 x 12 x 30
            maps = self.norm2(self.conv2(maps)).relu()  # 256 x 12 x 30
            peaks = functional.max_pool2d(maps, (self.band_pool, maps.shape[3]))  # 256 x 3
        return peaks.flatten(1)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.output(self.embed(sequences))

    def multiply_adds(self, frames: int) -> int:
        first = self.conv1.weight.numel() * self.bands * frames
        second = self.conv2.weight.numel() * (self.bands // self.pool) * (frames // self.pool)
        return first + second + self.output.weight.numel()
