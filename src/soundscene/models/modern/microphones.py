"""What other microphones would have made of the training sound, simulated on log-mels."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from soundscene.models.network import Examples

_DB = math.log(10) / 10  # one decibel, in natural logarithms of power
#: A mel band at the top of the spectrum is about this many times as wide as one at the bottom.
_WIDENING = 28
#: How much microphones differ, from the lowest band (0) to the highest (1). Any that is made for
#: speech or music is flattest in the middle.
_UNEVENNESS = {0: 1.2, 0.12: 0.4, 0.55: 0.4, 0.78: 1.0, 1: 1.3}
_SHARE_TOO_QUIET = 0.25


def _uniform(log_mels: torch.Tensor, low: float, high: float) -> torch.Tensor:
    """One draw for each sequence."""
    return low + (high - low) * torch.rand(len(log_mels), 1, 1, device=log_mels.device)


def _response(log_mels: torch.Tensor) -> torch.Tensor:
    """Random frequency responses in dB, with broad slopes, resonances and ripple."""
    sequences, _, bands = log_mels.shape

    def curve(points: int) -> torch.Tensor:
        heights = torch.randn(sequences, 1, points)
        return functional.interpolate(heights, bands, mode="linear", align_corners=True)

    sizes = np.interp(np.linspace(0, 1, bands), list(_UNEVENNESS), list(_UNEVENNESS.values()))
    shape = 8 * curve(5) + 4 * curve(13) + 1.8 * curve(bands)
    return _uniform(log_mels, 0.8, 1.8) * torch.tensor(sizes).float() * shape


def _with_hiss(log_mels: torch.Tensor, top_level: torch.Tensor) -> torch.Tensor:
    """Add white noise, which has ``top_level`` in the highest band."""
    widths = _WIDENING ** torch.linspace(0, 1, log_mels.shape[2], device=log_mels.device)
    # A wider band averages more bins, and so wavers less.
    wavering = 0.8 * torch.randn_like(log_mels) / widths.sqrt()
    return torch.logaddexp(log_mels, top_level + (widths / _WIDENING).log() + wavering)


def _through_a_microphone(log_mels: torch.Tensor) -> torch.Tensor:
    log_mels = log_mels + _DB * _response(log_mels)
    power = log_mels.logsumexp((1, 2), keepdim=True) - math.log(log_mels.shape[1])
    return _with_hiss(log_mels, power - _DB * _uniform(log_mels, 47, 82))


def some_too_quiet(log_mels: torch.Tensor) -> torch.Tensor:
    """Give some sequences the hiss that rises through the highest bands at a low gain."""
    top_level = log_mels[..., -max(1, log_mels.shape[2] // 6) :].mean((1, 2), keepdim=True)
    hissing = _with_hiss(log_mels, top_level + _DB * _uniform(log_mels, -9, 13))
    return torch.where(_uniform(log_mels, 0, 1) < _SHARE_TOO_QUIET, hissing, log_mels)


def _changed(examples: Examples, change: Callable[[torch.Tensor], torch.Tensor]) -> Examples:
    def read(numbers: np.ndarray) -> torch.Tensor:
        log_mels = examples.read(numbers) * examples.std + examples.mean
        return (change(log_mels) - examples.mean) / examples.std

    return examples._replace(read=read)


def through_others(examples: Examples) -> Examples:
    """The same examples, each through a new microphone whenever it is read."""
    return _changed(examples, _through_a_microphone)


def at_other_gains(examples: Examples) -> Examples:
    """The same examples, some of them with the hiss that a low gain brings."""
    return _changed(examples, some_too_quiet)
