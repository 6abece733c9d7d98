"""Convolution, batch normalization, ReLU and max pooling of a one-channel image, in one pass.

The layer's large activation is never stored. Its batch statistics follow from those of the input
patches, so normalization folds into the kernels beforehand. Only each pooling window's winner is
kept, and only the winners enter the gradient.
"""

from typing import Any

import numba
import numpy as np
import torch

from soundscene.models.fast.compiling import in_parallel, kernel
from soundscene.models.fast.vectors import LANES, add_scaled, fill, if_greater, load, store

#: Marks a window that the ReLU silenced. Windows must have fewer positions than this.
SILENT = 255
_TAPS = 32  # taps that one vector of the gradient covers


@kernel()
def _patch_sums(first: int, last: int, images: np.ndarray, size: int) -> np.ndarray:
    """Sum, over all patches, of each product of two taps, the upper one in rows first to last."""
    height, width = images.shape[1] - size + 1, images.shape[2] - size + 1
    sums = np.zeros((size, size, size, size))
    products = np.empty(images.shape[2])
    for row in range(first, last):
        for down in range(min(size, images.shape[1] - row)):
            for right in range(1 - size if down else 0, size):
                # Pairs of taps at the same distance share these products.
                left, span = max(0, -right), images.shape[2] - abs(right)
                products[:] = 0
                for n in range(len(images)):
                    upper, lower = images[n, row, left:], images[n, row + down, left + right :]
                    for t in range(span):
                        products[t] += np.float64(upper[t]) * lower[t]
                total = products[:width].sum()
                for t in range(size - abs(right)):
                    if t:
                        total += products[t + width - 1] - products[t - 1]
                    for tap in range(max(0, row - height + 1), min(size - down, row + 1)):
                        sums[tap, left + t, tap + down, left + t + right] += total
    return sums


def patch_moments(images: torch.Tensor, size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Mean and covariance, in float64, of all ``size`` x ``size`` patches of padded images."""
    height, width = images.shape[1] - size + 1, images.shape[2] - size + 1
    count = len(images) * height * width
    total = images.sum(0, dtype=torch.float64)
    mean = total.unfold(0, height, 1).sum(2).unfold(1, width, 1).sum(2).flatten() / count
    sums = sum(in_parallel(_patch_sums, images.shape[1], images.numpy(), size))
    upper = torch.from_numpy(sums).reshape(size**2, size**2) / count
    return mean, upper + upper.triu(1).T - torch.outer(mean, mean)


@kernel()
def _lay_strips(image: np.ndarray, top: int, pool: int, size: int, strips: np.ndarray) -> None:
    """Interleave the rows under one line of pooling windows, so that each patch is contiguous."""
    for row in range(pool):
        for down in range(size):
            source, target = image[top + row + down], strips[row * image.shape[1] * size + down :]
            for t in range(len(source)):
                target[t * size] = source[t]


@kernel()
def _forward(
    first: int,
    last: int,
    images: np.ndarray,  # sequence, padded band, padded frame
    starts: np.ndarray,  # where each position of the first window has its patch in the strips
    size: int,
    pool: int,
    weight: np.ndarray,  # tap, channel
    bias: np.ndarray,
    out: np.ndarray,  # sequence, band, frame, channel
    winners: np.ndarray,
) -> None:
    strips = np.zeros(pool * images.shape[2] * size, np.float32)
    for line in range(first, last):
        n, band = divmod(line, out.shape[1])
        _lay_strips(images[n], band * pool, pool, size, strips)
        for c in range(0, out.shape[3], LANES):
            for frame in range(out.shape[2]):
                best, winner = fill(0, LANES), fill(SILENT, LANES)  # starting at 0 is the ReLU
                corner = frame * pool * size
                for p in range(0, pool * pool, 5):
                    a0, a1, a2 = corner + starts[p], corner + starts[p + 1], corner + starts[p + 2]
                    a3, a4 = corner + starts[p + 3], corner + starts[p + 4]
                    s0 = s1 = s2 = s3 = s4 = load(bias, (c,), LANES)
                    for tap in range(len(weight)):
                        w = load(weight, (tap, c), LANES)
                        s0 = add_scaled(strips, (a0 + tap,), w, s0)
                        s1 = add_scaled(strips, (a1 + tap,), w, s1)
                        s2 = add_scaled(strips, (a2 + tap,), w, s2)
                        s3 = add_scaled(strips, (a3 + tap,), w, s3)
                        s4 = add_scaled(strips, (a4 + tap,), w, s4)
                    best, winner = _challenge(s0, p, best, winner)
                    best, winner = _challenge(s1, p + 1, best, winner)
                    best, winner = _challenge(s2, p + 2, best, winner)
                    best, winner = _challenge(s3, p + 3, best, winner)
                    best, winner = _challenge(s4, p + 4, best, winner)
                store(out, (n, band, frame, c), best)
                store(winners, (n, band, frame, c), winner)


@numba.njit(inline="always")
def _challenge(value: Any, position: int, best: Any, winner: Any) -> tuple[Any, Any]:
    winner = if_greater(value, best, fill(position, LANES), winner)
    return if_greater(value, best, value, best), winner


@kernel()
def _backward(
    first: int,
    last: int,
    images: np.ndarray,
    starts: np.ndarray,
    size: int,
    pool: int,
    grad: np.ndarray,
    winners: np.ndarray,
) -> np.ndarray:
    """Gradients by channel: one column a tap, then one for the bias."""
    _, bands, frames, channels = grad.shape
    taps = size * size
    strips = np.zeros(pool * images.shape[2] * size + _TAPS, np.float32)
    live = np.empty((frames, channels), np.float32)
    partial = np.empty(taps + _TAPS, np.float32)
    sums, biases = np.zeros((channels, taps + 1)), np.zeros(channels)
    for line in range(first, last):
        n, band = divmod(line, bands)
        _lay_strips(images[n], band * pool, pool, size, strips)
        won, incoming = winners[n, band], grad[n, band]
        for frame in range(frames):
            for c in range(channels):
                live[frame, c] = incoming[frame, c] * np.float32(won[frame, c] != SILENT)
                biases[c] += live[frame, c]
        for c in range(channels):
            for tap in range(0, taps, _TAPS):
                total = fill(0, _TAPS)
                for frame in range(frames):
                    start = frame * pool * size + starts[won[frame, c]] + tap
                    total = add_scaled(live, (frame, c), load(strips, (start,), _TAPS), total)
                store(partial, (tap,), total)
            for tap in range(taps):
                sums[c, tap] += partial[tap]
    sums[:, taps] = biases
    return sums


class ConvolveAndPool(torch.autograd.Function):
    """``max_pool2d(relu(conv2d(images, weight, bias)), pool)``, channels last."""

    @staticmethod
    def forward(
        ctx: Any, images: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, pool: int
    ) -> torch.Tensor:
        channels, size, _ = weight.shape
        bands, frames = ((length - size + 1) // pool for length in images.shape[1:])
        # Positions past the window's end repeat its first, and so never win.
        starts = np.zeros(SILENT + 1, np.int64)
        starts[: pool**2] = [(r * images.shape[2] + t) * size for r, t in np.ndindex(pool, pool)]
        out = torch.empty(len(images), bands, frames, channels)
        ctx.layout = (len(images) * bands, images.numpy(), starts, size, pool)
        ctx.winners = np.empty(out.shape, np.uint8)
        taps = weight.permute(2, 1, 0).contiguous().view(-1, channels)  # the strips' order
        in_parallel(_forward, *ctx.layout, taps.numpy(), bias.numpy(), out.numpy(), ctx.winners)
        return out

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[None, torch.Tensor, torch.Tensor, None]:
        parts = in_parallel(_backward, *ctx.layout, grad.contiguous().numpy(), ctx.winners)
        sums, size = torch.from_numpy(sum(parts)).float(), ctx.layout[3]
        return None, sums[:, :-1].unflatten(1, (size, size)).mT, sums[:, -1], None
