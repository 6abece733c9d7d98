"""Convolution, then max pooling over all time, with the statistics that batch normalization needs.

Normalization and ReLU keep the order of a channel's values, or reverse it where the scale is
negative. So pooling can come first, and only the winners need normalizing. The convolution's
output is restored from its spectrum one line at a time, and never stored.
"""

from typing import Any

import numpy as np
import torch

from soundscene.models.fast import spectral
from soundscene.models.fast.compiling import in_parallel, kernel
from soundscene.models.fast.product import BLOCK, multiply


@kernel()
def _restore(
    plan: spectral.Plan, half: np.ndarray, n: int, band: int, tile: int, room: np.ndarray
) -> np.ndarray:
    """The (frame, channel) output of one band of one tile."""
    frames = min(len(room), plan.frames - tile * len(room))
    multiply(plan.frames_out[:frames], half[n * plan.tiles + tile, :, band], room, False)
    return room[:frames]


@kernel()
def _pool(
    first: int,
    last: int,
    plan: spectral.Plan,
    half: np.ndarray,
    pool: int,
    sign: np.ndarray,
    peaks: np.ndarray,  # sequence, group of bands, channel
    winners: np.ndarray,  # band * frames + frame of each peak
) -> np.ndarray:
    """Fill ``peaks`` and ``winners``; return each channel's sum and sum of squares."""
    channels, step = half.shape[3], len(plan.frames_out)
    room, sums = np.empty((step, channels), np.float32), np.zeros((2, channels))
    total, squares = sums[0], sums[1]
    for n in range(first, last):
        for band in range(half.shape[2]):
            for tile in range(plan.tiles):
                for t, values in enumerate(_restore(plan, half, n, band, tile, room)):
                    for c in range(channels):
                        total[c] += values[c]
                        squares[c] += np.float64(values[c]) * values[c]
                    if band // pool == peaks.shape[1]:
                        continue  # bands left over count in the statistics alone
                    peak, winner = peaks[n, band // pool], winners[n, band // pool]
                    position = np.int32(band * plan.frames + tile * step + t)
                    opening = position % (pool * plan.frames) == 0
                    for c in range(channels):
                        wins = opening | (values[c] * sign[c] > peak[c] * sign[c])
                        peak[c] = values[c] if wins else peak[c]
                        winner[c] = position if wins else winner[c]
    return sums


@kernel()
def _unpool(
    first: int,
    last: int,
    plan: spectral.Plan,
    half: np.ndarray,
    pool: int,
    winners: np.ndarray,
    grad_peaks: np.ndarray,
    line: np.ndarray,  # rows: centre, slope and offset of the statistics' gradient
    grad_half: np.ndarray,
) -> None:
    channels, step = half.shape[3], len(plan.frames_out)
    room = np.empty((step, channels), np.float32)
    centre, slope, offset = line[0], line[1], line[2]
    for n in range(first, last):
        for band in range(half.shape[2]):
            group = min(band // pool, winners.shape[1] - 1)
            for tile in range(plan.tiles):
                grad = _restore(plan, half, n, band, tile, room)
                for values in grad:
                    for c in range(channels):
                        values[c] = (values[c] - centre[c]) * slope[c] + offset[c]
                for c in range(channels):
                    t = winners[n, group, c] - band * plan.frames - tile * step
                    if 0 <= t < len(grad):
                        grad[t, c] += grad_peaks[n, group, c]
                target = grad_half[n * plan.tiles + tile, :, band]
                multiply(plan.frames_out[: len(grad)].T, grad, target, False)


def restore(plan: spectral.Plan, half: np.ndarray) -> torch.Tensor:
    """The whole (frame, channel) output, for one sequence of one band."""
    tiles = spectral.empty(plan.tiles, len(plan.frames_out), half.shape[3])
    for tile, room in enumerate(tiles):
        _restore(plan, half, 0, 0, tile, room)
    return torch.from_numpy(tiles).flatten(0, 1)[: plan.frames]


class ConvolveAndPeak(torch.autograd.Function):
    """Peaks of a convolution over all frames and ``pool`` bands, and its mean and variance.

    A peak is the largest value where ``sign`` is positive, and the smallest where negative.
    Channels come last, in multiples of `BLOCK`.
    """

    @staticmethod
    def forward(
        ctx: Any,
        maps: torch.Tensor,
        weight: torch.Tensor,
        sign: torch.Tensor,
        plan: spectral.Plan,
        pool: int,
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        assert maps.shape[3] % BLOCK == len(weight) % BLOCK == 0
        ctx.source, half = spectral.convolve(plan, maps, weight)
        peaks = np.zeros((len(maps), half.shape[2] // pool, len(weight)), np.float32)
        ctx.winners = np.zeros(peaks.shape, np.int32)
        ctx.layout, ctx.shape = (len(maps), plan, half, pool), maps.shape
        ctx.count = len(maps) * half.shape[2] * plan.frames
        sums = sum(in_parallel(_pool, *ctx.layout, sign.numpy(), peaks, ctx.winners))
        mean, square = torch.from_numpy(sums / ctx.count)
        ctx.save_for_backward(weight, mean.float())
        return torch.from_numpy(peaks), mean.float(), (square - mean**2).clamp(min=0).float()

    @staticmethod
    def backward(
        ctx: Any, grad_peaks: torch.Tensor, grad_mean: torch.Tensor, grad_variance: torch.Tensor
    ) -> tuple[torch.Tensor | None, ...]:
        (weight, mean), (_, plan, half, _) = ctx.saved_tensors, ctx.layout
        line = torch.stack([mean, 2 * grad_variance / ctx.count, grad_mean / ctx.count]).numpy()
        grad = spectral.empty(*half.shape)
        in_parallel(_unpool, *ctx.layout, ctx.winners, grad_peaks.contiguous().numpy(), line, grad)
        grad_maps = None
        if ctx.needs_input_grad[0]:
            grad_maps = spectral.maps_gradient(plan, ctx.shape, weight.detach(), grad)
        return grad_maps, spectral.weight_gradient(plan, ctx.source, grad), None, None, None
