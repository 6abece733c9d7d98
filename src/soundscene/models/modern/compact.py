"""A small convolutional network that hears about half a second at a time."""

from typing import Any

import torch
from torch import nn

from soundscene.common.schema import Count, Share
from soundscene.models.network import Network


class Compact(Network):
    def __init__(
        self, bands: int, classes: int, *, kernels: tuple[Count, Count, Count], dropout: Share
    ) -> None:
        super().__init__()
        first, second, third = kernels
        self.bands = bands
        # Pooling comes before normalization, which then has a quarter of the values to handle.
        self.layers = nn.Sequential(
            nn.Conv2d(2, first, 5, stride=(2, 1), padding=2, bias=False),
            nn.MaxPool2d(2),
            nn.BatchNorm2d(first),
            nn.ReLU(inplace=True),
            nn.Conv2d(first, second, 3, padding=1, bias=False),
            nn.MaxPool2d(2),
            nn.BatchNorm2d(second),
            nn.ReLU(inplace=True),
            nn.Conv2d(second, third, 3, padding=1, bias=False),
            nn.BatchNorm2d(third),
            nn.ReLU(inplace=True),
            nn.MaxPool2d((2, min(3, bands // 4))),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.regions = max(1, bands // 12)  # of the spectrum, which the layers leave
        self.region_size = 2 * third
        self.head = self.new_head(self.regions, classes, dropout)

    def new_head(self, regions: int, classes: int, dropout: float) -> nn.Sequential:
        width = regions * self.region_size
        return nn.Sequential(nn.BatchNorm1d(width), nn.Dropout(dropout), nn.Linear(width, classes))

    @staticmethod
    def fewest_frames(settings: dict[str, Any]) -> int:
        return 32

    def pooled(self, sequences: torch.Tensor) -> torch.Tensor:
        """(sequence, value, region)."""
        foreground = 2 * (sequences - sequences.mean(1, keepdim=True))
        maps = self.layers(torch.stack([sequences, foreground], 3).permute(0, 3, 1, 2))
        # Time is pooled away, but not frequency: where a sound lies matters.
        return torch.cat([maps.mean(2), maps.amax(2)], 1)

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.head[0](self.pooled(sequences).flatten(1))

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.head(self.pooled(sequences).flatten(1))

    def multiply_adds(self, frames: int) -> int:
        weights = [*self.layers.parameters(), *self.head.parameters()]
        first, second, third, output = (w.numel() for w in weights if w.ndim > 1)
        frames = (frames + 1) // 2
        areas = [(frames >> halvings) * (self.bands >> halvings) for halvings in range(3)]
        return first * areas[0] + second * areas[1] + third * areas[2] + output
