"""The papers' layers for the CPU: the same mathematics, far less work.

Each function takes stock layers, and reads and updates their parameters and running statistics
as they would. docs/performance.md explains the algebra.
"""

import torch
from torch import nn
from torch.nn import functional

from soundscene.models.fast import spectral
from soundscene.models.fast.dense import BEATS_BLAS, Product
from soundscene.models.fast.first_layer import ConvolveAndPool, patch_moments
from soundscene.models.fast.last_layer import ConvolveAndPeak, restore
from soundscene.models.fast.product import BLOCK


def _pad(tensor: torch.Tensor, *axes: int) -> torch.Tensor:
    """Add zeros up to a whole number of blocks along ``axes``."""
    widths = [0] * 2 * tensor.ndim
    for axis in axes:
        widths[-2 * axis - 1] = -tensor.shape[axis] % BLOCK
    return functional.pad(tensor, widths) if any(widths) else tensor


def _affine(
    conv: nn.Conv2d, norm: nn.BatchNorm2d, batch: tuple[torch.Tensor, torch.Tensor, int] | None
) -> tuple[torch.Tensor, torch.Tensor]:
    """The scale and shift that ``norm`` gives the convolution's output without its bias.

    ``batch`` holds that output's mean, variance and number of values, when training.
    """
    assert conv.bias is not None and norm.momentum is not None
    assert norm.running_mean is not None and norm.running_var is not None
    if batch is None:
        mean, variance = norm.running_mean, norm.running_var
    else:
        mean, variance, count = batch[0] + conv.bias, batch[1], batch[2]
        with torch.no_grad():
            norm.running_mean.lerp_(mean.float(), norm.momentum)
            norm.running_var.lerp_(variance.float() * count / max(count - 1, 1), norm.momentum)
            norm.get_buffer("num_batches_tracked").add_(1)
    scale = norm.weight * torch.rsqrt(variance + norm.eps)
    return scale, norm.bias + (conv.bias - mean) * scale


def first_block(
    images: torch.Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d, pool: int
) -> torch.Tensor:
    """``max_pool2d(relu(norm(conv(images))), pool)``, for a square kernel that keeps the size.

    Takes (sequence, band, frame). Returns (sequence, band, frame, channel).
    """
    size, weight = conv.kernel_size[0], conv.weight[:, 0]
    padded = functional.pad(images, [size // 2] * 4).contiguous()
    batch = None
    if norm.training:
        mean, covariance = patch_moments(padded, size)
        taps = weight.flatten(1).double()
        batch = taps @ mean, (taps @ covariance * taps).sum(1).clamp(min=0), images.numel()
    scale, shift = _affine(conv, norm, batch)
    folded = _pad((weight * scale[:, None, None]).float(), 0)
    maps = ConvolveAndPool.apply(padded, folded, _pad(shift.float(), 0), pool)
    return maps if len(folded) == len(weight) else maps[..., : len(weight)]


def last_block(
    maps: torch.Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d, pool: int
) -> torch.Tensor:
    """``relu(norm(conv(maps)))``, max-pooled over ``pool`` bands and all frames.

    Takes (sequence, band, frame, channel). Returns (sequence, channel, group of bands).
    """
    plan = spectral.plan(maps.shape[1:3], conv.kernel_size, conv.padding)
    sign = _pad(norm.weight.detach().sign(), 0)
    results = ConvolveAndPeak.apply(
        _pad(maps, 3).contiguous(), _pad(conv.weight, 0, 1), sign, plan, pool
    )
    peaks, mean, variance = (result[..., : conv.out_channels] for result in results)
    count = len(maps) * len(plan.bands_out) // 2 * plan.frames
    scale, shift = _affine(conv, norm, (mean, variance, count) if norm.training else None)
    return torch.relu(peaks * scale + shift).mT


def linear(inputs: torch.Tensor, layer: nn.Linear) -> torch.Tensor:
    """``layer(inputs)``."""
    if not BEATS_BLAS:
        return functional.linear(inputs, layer.weight, layer.bias)
    return Product.apply(inputs, layer.weight) + layer.bias


@torch.no_grad()
def slide(frames: torch.Tensor, layer: nn.Linear) -> torch.Tensor:
    """``layer`` applied to every run of ``frames`` (frame, value) that it can read, unstacked."""
    weight = layer.weight.unflatten(1, (1, -1, frames.shape[1])).permute(0, 3, 1, 2)
    plan = spectral.plan((1, len(frames)), weight.shape[2:], (0, 0))
    _, half = spectral.convolve(plan, _pad(frames, 1).contiguous()[None, None], _pad(weight, 0, 1))
    return restore(plan, half)[:, : layer.out_features].add_(layer.bias)
