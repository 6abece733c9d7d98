"""The matrix product that every transform is written in.

BLAS cannot be called on small strided views from inside a kernel without copying them, and
PyTorch's build of it leaves AVX-512 unused on AMD processors.
"""

import numba
import numpy as np

from soundscene.models.fast.compiling import kernel
from soundscene.models.fast.vectors import LANES, add_scaled, fill, load, store

#: Channels are padded to a multiple of this, which every size of vector divides.
BLOCK = 64


@numba.njit(inline="always")
def _tile(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, top: int, j: int, tall: bool, add: bool
) -> None:
    """Six rows of ``out`` (four unless ``tall``), one vector wide, summed in registers."""
    last = len(a) - 1  # rows past the end repeat the last one
    i0, i1, i2 = top, min(top + 1, last), min(top + 2, last)
    i3, i4, i5 = min(top + 3, last), min(top + 4, last), min(top + 5, last)
    s0 = s1 = s2 = s3 = s4 = s5 = fill(0, LANES)
    if add:
        s0, s1 = load(out, (i0, j), LANES), load(out, (i1, j), LANES)
        s2, s3 = load(out, (i2, j), LANES), load(out, (i3, j), LANES)
        s4, s5 = load(out, (i4, j), LANES), load(out, (i5, j), LANES)
    for k in range(len(b)):
        row = load(b, (k, j), LANES)
        s0, s1 = add_scaled(a, (i0, k), row, s0), add_scaled(a, (i1, k), row, s1)
        s2, s3 = add_scaled(a, (i2, k), row, s2), add_scaled(a, (i3, k), row, s3)
        if tall:
            s4, s5 = add_scaled(a, (i4, k), row, s4), add_scaled(a, (i5, k), row, s5)
    store(out, (i0, j), s0)
    store(out, (i1, j), s1)
    store(out, (i2, j), s2)
    store(out, (i3, j), s3)
    if tall:
        store(out, (i4, j), s4)
        store(out, (i5, j), s5)


@kernel("void(f4[:, :], f4[:, :], f4[:, :], b1)")
def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray, add: bool) -> None:
    """``out = a @ b``, or ``out += a @ b``.

    ``a`` may have any strides. Rows of ``b`` and ``out`` are contiguous multiples of `BLOCK`.
    """
    for j in range(0, b.shape[1], LANES):
        top = 0
        while top < len(a):
            if len(a) - top in (1, 2, 3, 4, 7, 8):
                _tile(a, b, out, top, j, False, add)
                top += 4
            else:
                _tile(a, b, out, top, j, True, add)
                top += 6


@kernel("f4[:, ::1](i8, i8)")
def scratch(rows: int, columns: int) -> np.ndarray:
    """Room for ``rows`` x ``columns`` floats. Rows start on cache lines, in different sets."""
    stride = columns + 16
    room = np.empty(rows * stride + 16, np.float32)
    skip = (16 - room.ctypes.data // 4 % 16) % 16
    return room[np.int64(skip) :][: rows * stride].reshape(rows, stride)
