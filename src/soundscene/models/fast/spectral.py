"""Convolution as products of spectra: about a seventh of the direct sum's multiplications.

Maps are cut into tiles along time. A tile goes through a real Fourier transform along time, at
odd frequencies so that every bin is complex, and then a complex one along the bands. The zero
padding on one side also serves the other, as the transforms are circular. Gauss's trick turns each
complex product into three real ones, called planes here. So every step is a real matrix product,
and every gradient is the same product transposed. The kernels' spectra would not fit any cache:
they are rebuilt block by block where they are used.

Shapes: maps are (sequence, band, frame, channel). Half spectra, transformed along time only, are
(sequence and tile, bin and real or imaginary part, band, channel).
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import torch

from soundscene.models.fast.compiling import in_parallel, kernel
from soundscene.models.fast.product import BLOCK, multiply, scratch

_MOST_FRAMES = 36  # of output in a tile: longer ones save products but cost more to transform
_MOST_TILES = 48  # that share one rebuilding of the kernels' spectra
_GROUP = 6  # planes rebuilt at once: the height of a register tile
_AREA = BLOCK * BLOCK


class Plan(NamedTuple):
    """The matrices of one convolution."""

    frames: int  # of output
    tiles: int
    padding: int  # along time
    frames_in: np.ndarray  # bin and part, frame of a tile's input
    frames_taps: np.ndarray  # bin and part, tap
    frames_out: np.ndarray  # frame of a tile's output, bin and part
    bands_in: np.ndarray  # plane, part and band
    bands_taps: np.ndarray  # plane, part and tap
    bands_out: np.ndarray  # part and band, plane


@functools.lru_cache(maxsize=32)
def plan(shape: tuple[int, int], taps: tuple[int, int], padding: tuple[int, int]) -> Plan:
    """Plan the convolution of maps of ``shape``. Each argument is (bands, frames)."""
    bands, frames = (n + 2 * pad - k + 1 for n, k, pad in zip(shape, taps, padding, strict=True))
    tiles = math.ceil(frames / _MOST_FRAMES)
    step = math.ceil(frames / tiles)
    bins = math.ceil((step + taps[1] - 1 - (padding[1] if tiles == 1 else 0)) / 2)
    period = shape[0] + padding[0]

    def along_time(length: int) -> np.ndarray:
        return np.exp(1j * np.pi * np.outer(np.arange(bins) + 0.5, np.arange(length)) / bins)

    def along_bands(length: int, shift: int = 0) -> np.ndarray:
        return np.exp(2j * np.pi * np.outer(np.arange(period), np.arange(length) + shift) / period)

    def parts(waves: np.ndarray) -> np.ndarray:
        return np.stack([waves.real, waves.imag], axis=1).reshape(2 * bins, -1)

    def planes(waves: np.ndarray, gauss: list[list[int]]) -> np.ndarray:
        as_real = np.stack([np.c_[waves.real, -waves.imag], np.c_[waves.imag, waves.real]], axis=1)
        return (np.array(gauss) @ as_real).reshape(3 * period, -1)

    # (a + ib)(c + id) = (k1 - k3) + i(k1 + k2), where k1 = (a + b)c, k2 = a(d - c), k3 = b(c + d).
    matrices = (
        parts(along_time(step + taps[1] - 1).conj()),
        parts(along_time(taps[1])),
        parts(along_time(step).conj()).T / bins,
        planes(along_bands(shape[0], padding[0]).conj(), [[1, 1], [1, 0], [0, 1]]),
        planes(along_bands(taps[0]), [[1, 0], [-1, 1], [1, 1]]),
        planes(along_bands(bands).conj(), [[1, 1], [0, 1], [-1, 0]]).T / period,
    )
    return Plan(frames, tiles, padding[1], *(np.array(m, np.float32, order="C") for m in matrices))


@kernel()
def _transform_maps(
    first: int, last: int, plan: Plan, maps: np.ndarray, half: np.ndarray, transposed: bool
) -> None:
    step, length = len(plan.frames_out), plan.frames_in.shape[1]
    for line in range(first, last):
        n, band = divmod(line, maps.shape[1])
        if transposed:
            maps[n, band] = 0
        for tile in range(plan.tiles):
            start = tile * step - plan.padding
            low, high = max(start, 0), min(start + length, maps.shape[2])
            matrix = plan.frames_in[:, low - start : high - start]
            frames, bins = maps[n, band, low:high], half[n * plan.tiles + tile, :, band]
            if transposed:
                multiply(matrix.T, bins, frames, True)
            else:
                multiply(matrix, frames, bins, False)


@kernel()
def _locate(task: int, half: np.ndarray) -> tuple[int, int, int]:
    """The first row of a task's bin, and its range of tiles."""
    shares = math.ceil(len(half) / _MOST_TILES)
    bin_, share = divmod(task, shares)
    return 2 * bin_, len(half) * share // shares, len(half) * (share + 1) // shares


def _tasks(half: np.ndarray) -> int:
    return half.shape[1] // 2 * math.ceil(len(half) / _MOST_TILES)


@kernel()
def _transform_bands(
    matrix: np.ndarray, half: np.ndarray, row: int, block: int, planes: np.ndarray, back: bool
) -> None:
    """One bin and block of channels, to ``planes`` (tile, plane and channel) or ``back``."""
    for tile in range(len(half)):
        bands = half[tile, row : row + 2].reshape(-1, half.shape[3])
        bands = bands[:, block * BLOCK : (block + 1) * BLOCK]
        spectrum = planes[tile, : len(matrix) * BLOCK].reshape(-1, BLOCK)
        if back:
            multiply(matrix.T, spectrum, bands, False)
        else:
            multiply(matrix, bands, spectrum, False)


@kernel()
def _all_planes(matrix: np.ndarray, half: np.ndarray, row: int) -> np.ndarray:
    """The planes of one bin: (block, tile, plane and channel)."""
    blocks = half.shape[3] // BLOCK
    planes = scratch(blocks * len(half), len(matrix) * BLOCK).reshape(blocks, len(half), -1)
    for block in range(blocks):
        _transform_bands(matrix, half, row, block, planes[block], False)
    return planes


@kernel()
def _mix_channels(
    first: int,
    last: int,
    plan: Plan,
    bands_in: np.ndarray,
    bands_out: np.ndarray,  # transposed, so that it has the shape of bands_in
    weight: np.ndarray,  # output block, input block, frame tap, band tap and input and output
    source: np.ndarray,
    target: np.ndarray,
) -> None:
    count, width = len(bands_in), weight.shape[3]
    taps, spectra = scratch(1, 2 * width)[0, : 2 * width], scratch(_GROUP, _AREA)
    for task in range(first, last):
        row, low, high = _locate(task, source)
        inputs = _all_planes(bands_in, source[low:high], row)
        outputs = scratch(high - low, count * BLOCK)
        for o in range(weight.shape[0]):
            for i in range(weight.shape[1]):
                multiply(plan.frames_taps[row : row + 2], weight[o, i], taps.reshape(2, -1), False)
                for p in range(count):
                    if p % _GROUP == 0:
                        group = plan.bands_taps[p : p + _GROUP]
                        multiply(group, taps.reshape(-1, _AREA), spectra, False)
                    spectrum = spectra[p % _GROUP, :_AREA].reshape(BLOCK, BLOCK)
                    at = p * BLOCK
                    multiply(inputs[i, :, at:], spectrum, outputs[:, at:], i > 0)
            _transform_bands(bands_out, target[low:high], row, o, outputs, True)


@kernel()
def _correlate(
    first: int, last: int, plan: Plan, source: np.ndarray, grad: np.ndarray
) -> np.ndarray:
    """The transpose of `_mix_channels` with respect to its weight."""
    count, width = len(plan.bands_in), plan.bands_taps.shape[1] // 2 * _AREA
    blocks = (grad.shape[3] // BLOCK, source.shape[3] // BLOCK)
    weight = np.zeros((*blocks, plan.frames_taps.shape[1], width), np.float32)
    taps, spectra = scratch(1, 2 * width)[0, : 2 * width], scratch(count, _AREA)
    for task in range(first, last):
        row, low, high = _locate(task, source)
        inputs = _all_planes(plan.bands_in, source[low:high], row)
        outputs = scratch(high - low, count * BLOCK)
        for o in range(blocks[0]):
            _transform_bands(plan.bands_out.T, grad[low:high], row, o, outputs, False)
            for i in range(blocks[1]):
                for p in range(count):
                    spectrum = spectra[p, :_AREA].reshape(BLOCK, BLOCK)
                    at, to = p * BLOCK, (p + 1) * BLOCK
                    multiply(inputs[i, :, at:to].T, outputs[:, at:to], spectrum, False)
                multiply(plan.bands_taps.T, spectra[:, :_AREA], taps.reshape(-1, _AREA), False)
                multiply(plan.frames_taps[row : row + 2].T, taps.reshape(2, -1), weight[o, i], True)
    return weight


def empty(*shape: int) -> np.ndarray:
    """An array that starts on a cache line, which numpy's own do not."""
    return torch.empty(shape, dtype=torch.float32).numpy()


def _in_blocks(weight: torch.Tensor) -> np.ndarray:
    blocks = weight.unflatten(1, (-1, BLOCK)).unflatten(0, (-1, BLOCK))
    return blocks.permute(0, 2, 5, 4, 3, 1).contiguous().flatten(3).numpy()


def convolve(plan: Plan, maps: torch.Tensor, weight: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Half spectra of ``maps``, and of their convolution with ``weight`` (laid out as torch's)."""
    sequences, bands, _, channels = maps.shape
    source = empty(sequences * plan.tiles, len(plan.frames_in), bands, channels)
    target = empty(*source.shape[:2], len(plan.bands_out) // 2, len(weight))
    in_parallel(_transform_maps, sequences * bands, plan, maps.numpy(), source, False)
    matrices = (plan.bands_in, plan.bands_out.T.copy(), _in_blocks(weight))
    in_parallel(_mix_channels, _tasks(source), plan, *matrices, source, target)
    return source, target


def maps_gradient(
    plan: Plan, shape: torch.Size, weight: torch.Tensor, grad: np.ndarray
) -> torch.Tensor:
    """The gradient of `convolve`'s maps, from that of its result."""
    half, maps = empty(*grad.shape[:2], shape[1], shape[3]), empty(*shape)
    matrices = (plan.bands_out.T.copy(), plan.bands_in, _in_blocks(weight.transpose(0, 1)))
    in_parallel(_mix_channels, _tasks(grad), plan, *matrices, grad, half)
    in_parallel(_transform_maps, shape[0] * shape[1], plan, maps, half, True)
    return torch.from_numpy(maps)


def weight_gradient(plan: Plan, source: np.ndarray, grad: np.ndarray) -> torch.Tensor:
    """The gradient of `convolve`'s weight, from that of its result."""
    parts = in_parallel(_correlate, _tasks(source), plan, source, grad)
    blocks = torch.from_numpy(functools.reduce(np.add, parts)).unflatten(3, (-1, BLOCK, BLOCK))
    return blocks.permute(0, 5, 1, 4, 3, 2).contiguous().flatten(2, 3).flatten(0, 1)
