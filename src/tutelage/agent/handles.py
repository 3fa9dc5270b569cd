"""Passing large tuples of arrays to kernels in constant time.

On every call, Numba's dispatcher inspects and converts each array in a tuple, which for a learner's
state takes far longer than a training step. A handle converts the tuple once and passes its
address. Unlike a structref it needs no reference counting, which kernels turn off.
"""

import zlib
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)
from numpy.typing import NDArray

from tutelage.jit import kernel

T = TypeVar("T")


class Handle(Generic[T]):
    """Stands for `value`, which it keeps alive. Kernels see later changes to its arrays."""

    def __init__(self, value: T) -> None:
        self.value = value
        if not numba.config.DISABLE_JIT:
            kind, context = numba.typeof(value), cpu_target.target_context
            self._numba_type_ = _HandleType(kind)
            self._native = np.empty(context.get_abi_sizeof(context.get_value_type(kind)), np.uint8)
            self.address = self._native.ctypes.data
            _pack(value, self._native)


def contents(handle: Handle[T]) -> T:
    """The value behind a handle, in a kernel or outside one."""
    return handle.value


class _HandleType(types.Type):
    def __init__(self, content: Any) -> None:
        self.content = content
        # The name goes into symbols, so it must be short and yet differ between types.
        layout = zlib.crc32(f"{content.instance_class.__module__} {content}".encode())
        super().__init__(f"Handle({content.instance_class.__name__} {layout:x})")

    @property
    def key(self) -> Any:
        return self.content


def _unbox(kind: _HandleType, handle: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(handle, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


def _type_of_contents(typing_context: Any) -> Callable[[Any], Any]:
    return lambda handle: handle.content


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    layout = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(arguments[0], layout.as_pointer()))


def _store(typing_context: Any, value: Any, space: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = cgutils.create_struct_proxy(space)(context, builder, arguments[1]).data
        builder.store(arguments[0], builder.bitcast(data, arguments[0].type.as_pointer()))

    return types.void(value, space), generate


register_model(_HandleType)(models.OpaqueModel)
unbox(_HandleType)(_unbox)
# Not an inlined overload: Numba follows those with a pass that drops writes to the result's arrays.
type_callable(contents)(_type_of_contents)
lower_builtin(contents, _HandleType)(_load)
store = intrinsic(_store)


@kernel
def _pack(value: Any, space: NDArray[np.uint8]) -> None:
    store(value, space)
