"""Passing large tuples of arrays to kernels, and between kernels, in constant time.

Numba passes a tuple by copying every part of every array in it, which for a learner's state takes
longer than a training step, and makes most of the code that there is to compile. A handle writes
those parts into a table once. Kernels get the table's address, and read only the fields that they
use. Unlike a structref it needs no reference counting, which kernels turn off.
"""

import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np.arrayobj import populate_array

T = TypeVar("T")

_WORD = 8  # bytes; a number takes one word, and an array its address, shape and strides


class Handle(Generic[T]):
    """Stands for a named tuple of arrays, numbers and such tuples, which it keeps alive.

    Kernels see later changes to the arrays. With `others` of the same type, it is the first of a
    row of handles that `neighbour` finds.
    """

    def __init__(self, value: T, others: Sequence[T] = ()) -> None:
        self.value, self.others = value, others
        if not numba.config.DISABLE_JIT:
            (self._numba_type_,) = {_Reference(numba.typeof(each)) for each in (value, *others)}
            self._table = np.frombuffer(b"".join(_words((value, *others))), np.int64).copy()
            self.address = self._table.ctypes.data


def contents(handle: Handle[T]) -> T:
    """The value behind a handle, in a kernel or outside one."""
    return handle.value


def neighbour(handle: Handle[T], place: int) -> Handle[T]:
    """The handle at `place` in the row that `handle` starts, in a kernel or outside one."""
    return Handle(handle.others[place - 1]) if place else handle


def _words(value: Any) -> Iterator[bytes]:
    if isinstance(value, tuple):
        for member in value:
            yield from _words(member)
    elif isinstance(value, np.ndarray):
        yield np.array([value.ctypes.data, *value.shape, *value.strides], np.int64).tobytes()
    else:
        yield np.array(value).tobytes().ljust(_WORD, b"\0")


class _Reference(types.NamedTuple):  # type: ignore[misc]
    """The type of a named tuple that stays in its table, as do the tuples within it.

    It names the tuple's class without holding it. The cache keeps the types that a kernel was
    compiled for, and must stay readable when another version has no such class, or a changed one.
    """

    def __init__(self, kind: Any) -> None:
        members = [_Reference(m) if isinstance(m, types.BaseNamedTuple) else m for m in kind]
        self.types, self.count, self.fields = tuple(members), len(members), kind.fields
        self.offsets = (0, *accumulate(map(_size, members)))
        self.origin = kind.instance_class.__module__, kind.instance_class.__name__
        # The name goes into symbols, so it must be short and yet differ between types.
        layout = zlib.crc32(str(self.key).encode())
        types.Type.__init__(self, f"&{self.origin[1]}_{layout:x}")

    @property
    def key(self) -> Any:
        return self.origin, self.fields, self.types

    @property
    def instance_class(self) -> Any:
        return getattr(sys.modules[self.origin[0]], self.origin[1])


def _size(kind: Any) -> int:
    if isinstance(kind, _Reference):
        return kind.offsets[-1]
    if isinstance(kind, types.Array):
        return _WORD * (1 + 2 * int(kind.ndim))
    if isinstance(kind, types.Number | types.Boolean):
        return _WORD
    raise TypeError(f"A handle holds arrays, numbers and named tuples, not {kind}.")


def _member(context: Any, builder: Any, kind: _Reference, table: Any, index: int) -> Any:
    member = kind.types[index]
    start = builder.gep(table, [context.get_constant(types.intp, kind.offsets[index])])

    def word(place: int, layout: Any) -> Any:
        address = builder.gep(start, [context.get_constant(types.intp, _WORD * place)])
        value = builder.load(builder.bitcast(address, layout.as_pointer()))
        # Tables never change. Knowing that, LLVM reads them before a loop and not inside it.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(member, _Reference):
        return start
    if not isinstance(member, types.Array):
        model = context.data_model_manager[member]
        return model.from_data(builder, word(0, model.get_data_type()))
    entry, array = context.get_data_type(member.dtype), context.make_array(member)(context, builder)
    sizes = [word(1 + place, ir.IntType(64)) for place in range(2 * member.ndim)]
    shape, strides, itemsize = (
        sizes[: member.ndim],
        sizes[member.ndim :],
        context.get_abi_sizeof(entry),
    )
    populate_array(array, word(0, entry.as_pointer()), shape, strides, itemsize, None)
    return array._getvalue()


def _by_name(context: Any, builder: Any, kind: _Reference, table: Any, name: str) -> Any:
    return _member(context, builder, kind, table, kind.fields.index(name))


def _by_place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _member(context, builder, signature.args[0], arguments[0], arguments[1])


def _unbox(kind: _Reference, handle: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(handle, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


def _same_type(typing_context: Any) -> Callable[..., Any]:
    return lambda handle, place=None: handle


def _contents(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return arguments[0]


def _neighbour(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    size = context.get_constant(types.intp, _size(signature.args[0]))
    place = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(arguments[0], [builder.mul(size, place)])


register_model(_Reference)(models.OpaqueModel)
unbox(_Reference)(_unbox)
lower_getattr_generic(_Reference)(_by_name)
lower_builtin("static_getitem", _Reference, types.IntegerLiteral)(_by_place)
# Not inlined overloads: Numba follows those with a pass that drops writes to the result's arrays.
type_callable(contents)(_same_type)
type_callable(neighbour)(_same_type)
lower_builtin(contents, _Reference)(_contents)
lower_builtin(neighbour, _Reference, types.Integer)(_neighbour)
