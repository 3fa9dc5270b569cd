"""Sixteen float32 numbers as one value, for kernels that must keep their sums in registers.

LLVM maps a vector to whatever the processor has: one AVX-512 register, two AVX2 or four NEON.
Positions count entries from the start of a C-ordered array, whatever its shape, and are unchecked.
These functions exist only inside kernels.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from tutelage.arrays import Singles

WIDTH = 16

_IR_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


def aligned_zeros(*shape: int) -> Singles:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + WIDTH, np.float32)
    start = -spare.ctypes.data // spare.itemsize % WIDTH
    return spare[start : start + size].reshape(shape)


def padded(size: int) -> int:
    """`size`, rounded up to whole vectors."""
    return -(-size // WIDTH) * WIDTH


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _IR_VECTOR))
_instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_IR_VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


@_instruction
def load(_: Any, array: Any, position: Any) -> Any:
    """The vector that starts at `position`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _IR_VECTOR.as_pointer()), align=4)

    return _VECTOR(array, types.intp), emit


@_instruction
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write a vector, starting at `position`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _IR_VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _VECTOR), emit


@_instruction
def spread(_: Any, array: Any, position: Any) -> Any:
    """Sixteen copies of the entry at `position`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, builder.load(_address(context, builder, signature, arguments)))

    return _VECTOR(array, types.intp), emit


@_instruction
def constant(_: Any, number: Any) -> Any:
    """Sixteen copies of a number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, arguments[0])

    return _VECTOR(types.float32), emit


@_instruction
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, entry by entry."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_IR_VECTOR, [_IR_VECTOR] * 3)
        name = f"llvm.fmuladd.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@_instruction
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's entries."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while half := sums.type.count // 2:
            halves = (ir.VectorType(_INDEX, half)([*range(at, at + half)]) for at in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, mask) for mask in halves))
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(_VECTOR), emit
