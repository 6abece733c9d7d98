"""What other microphones would have made of the training sound, simulated on log-mels."""

import math

import numpy as np
import torch
from torch.nn import functional

from soundscene.models.network import Examples

_DB = math.log(10) / 10  # one decibel, in natural logarithms of power
#: A mel band at the top of the spectrum is about this many times as wide as one at the bottom.
_WIDENING = 28


def _uniform(sequences: int, low: float, high: float) -> torch.Tensor:
    return low + (high - low) * torch.rand(sequences, 1, 1)


def _response(sequences: int, bands: int) -> torch.Tensor:
    """Random frequency responses in dB, with broad slopes, resonances and ripple."""

    def curve(points: int) -> torch.Tensor:
        heights = torch.randn(sequences, 1, points)
        return functional.interpolate(heights, bands, mode="linear", align_corners=True)

    return _uniform(sequences, 0.8, 1.8) * (8 * curve(5) + 4 * curve(13) + 1.8 * curve(bands))


def _hiss(log_mels: torch.Tensor) -> torch.Tensor:
    """White noise, 35 to 70 dB under each sequence's own power."""
    sequences, frames, bands = log_mels.shape
    power = log_mels.logsumexp((1, 2), keepdim=True) - math.log(frames)
    widths = _WIDENING ** torch.linspace(0, 1, bands)
    level = power - _DB * _uniform(sequences, 35, 70) + (widths / widths.sum()).log()
    # A wider band averages more bins, and so wavers less.
    return level + 0.8 * torch.randn_like(log_mels) / widths.sqrt()


def through_others(examples: Examples) -> Examples:
    """The same examples, each through a new microphone whenever it is read."""

    def read(numbers: np.ndarray) -> torch.Tensor:
        log_mels = examples.read(numbers) * examples.std + examples.mean
        log_mels = log_mels + _DB * _response(len(log_mels), log_mels.shape[2])
        return (torch.logaddexp(log_mels, _hiss(log_mels)) - examples.mean) / examples.std

    return examples._replace(read=read)
