"""Sixteen float32 numbers as one value, for kernels that must keep their sums in registers.

LLVM maps a vector to whatever the processor has: one AVX-512 register, two AVX2 or four NEON.
Positions count entries from the start of a C-ordered array, whatever its shape, and are unchecked.
The instructions exist only inside kernels.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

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


def view(flat: Singles, start: int, rows: int, columns: int) -> Singles:
    """Part of an array as a matrix. In a kernel this is unchecked and free, unlike `reshape`."""
    return flat[start : start + rows * columns].reshape(rows, columns)


def _emit_view(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix, size = context.make_array(signature.return_type)(context, builder), cgutils.intp_t(4)
    strides = [builder.mul(arguments[3], size), size]
    data = _address(context, builder, signature, arguments)
    populate_array(matrix, data, list(arguments[2:]), strides, size, None)
    return matrix._getvalue()


type_callable(view)(lambda _: lambda flat, start, rows, columns: flat.copy(ndim=2))
lower_builtin(view, types.Array, types.intp, types.intp, types.intp)(_emit_view)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _IR_VECTOR))
instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def emit_repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_IR_VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def emit_multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    kind = ir.FunctionType(_IR_VECTOR, [_IR_VECTOR] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
    return builder.call(function, [left, right, addend])


@instruction
def load(_: Any, array: Any, position: Any) -> Any:
    """The vector that starts at `position`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _IR_VECTOR.as_pointer()), align=4)

    return _VECTOR(array, types.intp), emit


@instruction
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write a vector, starting at `position`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _IR_VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _VECTOR), emit


@instruction
def spread(_: Any, array: Any, position: Any) -> Any:
    """Sixteen copies of the entry at `position`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_repeat(builder, builder.load(_address(context, builder, signature, arguments)))

    return _VECTOR(array, types.intp), emit


@instruction
def constant(_: Any, number: Any) -> Any:
    """Sixteen copies of a number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_repeat(builder, arguments[0])

    return _VECTOR(types.float32), emit


def _entrywise(operation: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return operation(builder, *arguments)

    return instruction(lambda _, left, right: (_VECTOR(_VECTOR, _VECTOR), emit))


add = _entrywise(ir.IRBuilder.fadd)
times = _entrywise(ir.IRBuilder.fmul)
divide = _entrywise(ir.IRBuilder.fdiv)
# Where the left is NaN, these two give NaN.
at_most = _entrywise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), y, x))
at_least = _entrywise(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), y, x))


@instruction
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, entry by entry."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_multiply_add(builder, *arguments)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@instruction
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's entries."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while half := sums.type.count // 2:
            halves = (ir.VectorType(_INDEX, half)([*range(at, at + half)]) for at in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, mask) for mask in halves))
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(_VECTOR), emit
