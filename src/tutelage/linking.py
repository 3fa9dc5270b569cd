"""Kernels that are compiled once, and not again inside each of their callers.

Numba copies a callee into every caller and optimises it afresh, so a large kernel at the bottom of
a chain of calls is compiled once per link. Here a call goes through a symbol, as it does between C
files. Cached callers look their symbols up again as they load.
"""

import hashlib
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from tutelage.jit import F, compiled

Selector = Callable[..., Any]

_SELECTORS: dict[Callable[..., Any], Selector] = {}


def separate(function: F) -> F:
    """Like `jit.kernel`, for a function that is too large to gain from being inlined."""
    dispatcher = compiled(function, _nrt=False, no_cfunc_wrapper=True)

    @wraps(function)
    def entry(*arguments: Any) -> Any:
        return dispatcher(*arguments)

    route(entry, lambda *_: dispatcher)
    return cast(F, entry)


def internal(function: F) -> F:
    """Like `separate`, for a function that only kernels call. It compiles faster still."""
    dispatcher = compiled(function, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)

    @wraps(function)
    def entry(*arguments: Any) -> Any:
        return function(*arguments)

    route(entry, lambda *_: dispatcher)
    return cast(F, entry)


def route(name: Callable[..., Any], select: Selector) -> None:
    """Make kernels that call `name` call the kernel that `select` picks for the arguments' types.

    `name` must be defined at the top of a module, and called without keywords.
    """
    _SELECTORS[name] = select

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = name

        def generic(self, kinds: Any, keywords: Any) -> Any:
            return None if keywords else _publish(name, tuple(map(types.unliteral, kinds)))[1]

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        symbol, _ = _publish(name, signature.args)
        context.active_code_library._reload_init.add(partial(_publish, name, signature.args))
        convention, result = context.call_conv, signature.return_type
        kind = convention.get_function_type(result, signature.args)
        callee = cgutils.get_or_insert_function(builder.module, kind, symbol)
        status, value = convention.call_function(builder, callee, result, signature.args, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    infer_global(name, types.Function(Template))
    lower_builtin(name, types.VarArg(types.Any))(call)


def _publish(name: Callable[..., Any], kinds: tuple[Any, ...]) -> tuple[str, Any]:
    """Compile or load a kernel, and give its address a symbol that is the same in any process."""
    dispatcher = _SELECTORS[name](*kinds)
    dispatcher.compile(kinds)
    result, function = dispatcher.overloads[kinds], dispatcher.py_func
    digest = hashlib.sha256(str(kinds).encode()).hexdigest()[:16]
    symbol = f"{function.__module__}.{function.__name__}.{digest}"
    binding.add_symbol(symbol, result.library.get_pointer_to_function(result.fndesc.mangled_name))
    return symbol, result.signature
