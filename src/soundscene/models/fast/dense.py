"""A dense layer's three products, for processors where PyTorch's BLAS runs at half speed."""

from typing import Any

import numpy as np
import torch

from soundscene.models.fast.compiling import in_parallel, kernel
from soundscene.models.fast.product import BLOCK, multiply, scratch
from soundscene.models.fast.vectors import CPU_FEATURES

#: MKL leaves AVX-512 unused on AMD's processors, which are those that have SSE4a.
BEATS_BLAS = "+avx512f" in CPU_FEATURES and "+sse4a" in CPU_FEATURES
_DEPTH = 128  # rows of a panel, which then fits the first cache


@kernel("void(i8, i8, f4[:, :], f4[:, :], f4[:, ::1])")
def _panels(first: int, last: int, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    panel = scratch(1, _DEPTH * BLOCK)[0, : _DEPTH * BLOCK].reshape(_DEPTH, BLOCK)
    sums = scratch(1, len(a) * BLOCK)[0, : len(a) * BLOCK].reshape(len(a), BLOCK)
    for left in range(first * BLOCK, last * BLOCK, BLOCK):
        width = min(BLOCK, b.shape[1] - left)
        panel[:] = 0
        for top in range(0, len(b), _DEPTH):
            part = b[top : top + _DEPTH, left:]
            for k in range(len(part)):
                for j in range(width):
                    panel[k, j] = part[k, j]
            multiply(a[:, top:], panel[: len(part)], sums, top > 0)
        for i in range(len(a)):
            row = out[i, left:]
            for j in range(width):
                row[j] = sums[i, j]


def _product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    out = torch.empty(len(a), b.shape[1])
    arrays = (tensor.detach().numpy() for tensor in (a, b, out))
    in_parallel(_panels, -(-b.shape[1] // BLOCK), *arrays)
    return out


class Product(torch.autograd.Function):
    """``inputs @ weight.T``."""

    @staticmethod
    def forward(ctx: Any, inputs: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(inputs, weight)
        return _product(inputs, weight.T)

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor | None, torch.Tensor]:
        inputs, weight = ctx.saved_tensors
        return _product(grad, weight) if ctx.needs_input_grad[0] else None, _product(grad.T, inputs)
