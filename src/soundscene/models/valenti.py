"""The convolutional networks of Valenti et al."""

import torch
from torch import nn
from torch.nn import functional

from soundscene.models import settings
from soundscene.models.layers import fast_layers_win
from soundscene.models.network import Network, glorot

KERAS_EPSILON = 1e-6


class Cnn2(Network):
    """The proposed network (section III-B)."""

    def __init__(self, sizes: settings.Cnn2, bands: int, classes: int) -> None:
        super().__init__()
        (first, second), size = sizes.kernels, sizes.kernel_size
        self.pool = min(sizes.pool, bands)
        self.band_pool = min(sizes.band_pool, bands // self.pool)
        self.bands = bands
        self.conv1 = nn.Conv2d(1, first, size, padding=size // 2)
        self.norm1 = nn.BatchNorm2d(first, KERAS_EPSILON)
        self.conv2 = nn.Conv2d(first, second, size, padding=size // 2)
        self.norm2 = nn.BatchNorm2d(second, KERAS_EPSILON)
        self.output = nn.Linear(second * (bands // self.pool // self.band_pool), classes)
        glorot(self)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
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
        return self.output(peaks.flatten(1))

    def multiply_adds(self, frames: int) -> int:
        first = self.conv1.weight.numel() * self.bands * frames
        second = self.conv2.weight.numel() * (self.bands // self.pool) * (frames // self.pool)
        return first + second + self.output.weight.numel()


class Cnn1(Network):
    """One layer of kernels that span all bands (section IV-C). The bands are its channels."""

    def __init__(self, sizes: settings.Cnn1, bands: int, classes: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(bands, sizes.kernels, (1, sizes.context))
        self.norm = nn.BatchNorm2d(sizes.kernels, KERAS_EPSILON)
        self.output = nn.Linear(sizes.kernels, classes)
        glorot(self)
        # Keras sees one channel and a kernel of bands x context, which changes the fans.
        nn.init.xavier_uniform_(self.conv.weight.view(sizes.kernels, 1, bands, sizes.context))

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        if fast_layers_win(self, sequences):
            from soundscene.models import fast

            peaks = fast.last_block(sequences[:, None], self.conv, self.norm, 1)
        else:
            maps = self.norm(self.conv(sequences.mT[:, :, None])).relu()  # 2048 x 1 x 136
            peaks = functional.max_pool2d(maps, maps.shape[2:])
        return self.output(peaks.flatten(1))

    def multiply_adds(self, frames: int) -> int:
        positions = frames - self.conv.kernel_size[1] + 1
        return self.conv.weight.numel() * positions + self.output.weight.numel()
