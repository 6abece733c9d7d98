"""Short float32 vectors for numba kernels.

A register-blocked loop must keep its sums in registers, which no compiler does for plain array
code. These few operations say so directly. LLVM maps them to AVX-512, AVX2 or NEON.
"""

import os
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

#: The instruction sets that numba compiles for, such as "+avx2,-avx512f".
CPU_FEATURES = os.environ.get(
    "NUMBA_CPU_FEATURES", llvmlite.binding.get_host_cpu_features().flatten()
)

#: Floats in a vector. Six vectors of this size fill three quarters of the registers.
LANES = 64 if "+avx512f" in CPU_FEATURES else 16

intrinsic: Any = extending.intrinsic  # callers leave out the first parameter, `typing`
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector({lanes})")


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, values: Any, element: Any) -> Any:
    """Point at ``array[index]``, the first two arguments, as a value of type ``element``."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, element.as_pointer())


def _repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(_FLOAT, lanes), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, lanes), None))


@intrinsic(prefer_literal=True)
def fill(typing: Any, value: Any, lanes: Any) -> Any:
    """A vector with ``value`` in each of its ``lanes``."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scalar = context.cast(builder, values[0], value, types.float32)
        return _repeat(builder, scalar, lanes.literal_value)

    return Vector(lanes.literal_value)(value, lanes), build


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The ``lanes`` adjacent floats that start at ``array[index]``. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = ir.VectorType(_FLOAT, lanes.literal_value)
        return builder.load(_address(context, builder, signature, values, element), align=4)

    return Vector(lanes.literal_value)(array, index, lanes), build


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write ``vector`` from ``array[index]`` on. The array is float32 or uint8."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = values[2]
        if array.dtype == types.uint8:
            value = builder.fptosi(value, ir.VectorType(_INT, vector.lanes))
            value = builder.trunc(value, ir.VectorType(ir.IntType(8), vector.lanes))
        builder.store(value, _address(context, builder, signature, values, value.type), align=1)

    return types.none(array, index, vector), build


@intrinsic
def add_scaled(typing: Any, array: Any, index: Any, vector: Any, total: Any) -> Any:
    """``array[index] * vector + total``, as one fused multiply-add."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scalar = builder.load(_address(context, builder, signature, values, _FLOAT))
        product = builder.fmul(
            _repeat(builder, scalar, vector.lanes), values[2], flags=["contract"]
        )
        return builder.fadd(product, values[3], flags=["contract"])

    return total(array, index, vector, total), build


@intrinsic
def if_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """``then if left > right else otherwise``, lane by lane. NaN counts as greater, so it shows."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_unordered(">", values[0], values[1]), *values[2:])

    return then(left, right, then, otherwise), build
