"""How kernels are compiled and cached."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from tutelage([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Everything that vectorises sums, and nothing that assumes away NaN or infinity.
_VECTOR_MATH = {"nsz", "arcp", "contract", "reassoc"}
_DIGITS = 16  # of a fingerprint
_KEPT_UNUSED = 30 * 24 * 3600  # seconds


def kernel(function: F) -> F:
    """Compile a function that allocates nothing, with exact floating-point arithmetic.

    Reference counting is off. That makes passing tuples of arrays free and compilation quicker,
    and turns an accidental allocation into a compile error.
    """
    return compiled(function, _nrt=False)


def vector_kernel(function: F) -> F:
    """Like `kernel`, but sums may be reordered so that they use vector instructions."""
    return compiled(function, _nrt=False, fastmath=_VECTOR_MATH)


def inlined(function: F) -> F:
    """Paste a function into the kernels that call it, which lets it return a view of an array."""
    return compiled(function, inline="always")


def compiled(function: F, **options: Any) -> F:
    """Compile with Numba's `options`, cached on disk until a source that it may call changes.

    Numba's own cache notices changes to the function's file only, so the folder is named after
    that file and all that it imports from this package.
    """
    users_folder = numba.config.CACHE_DIR
    source = Path(function.__code__.co_filename)
    numba.config.CACHE_DIR = str(_folder(source))
    try:
        decorate = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
        dispatcher = decorate(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    if not numba.config.DISABLE_JIT:
        dispatcher.add_overload = partial(_keep_load_hooks, dispatcher.add_overload)
    return cast(F, dispatcher)


def _keep_load_hooks(add_overload: Callable[[Any], None], result: Any) -> None:
    """Let callers inherit the hooks by which `tutelage.linking` finds symbols again.

    Numba passes them on from a kernel that it has just compiled, but not from a cached one.
    """
    result.library._reload_init.update(result.reload_init)
    add_overload(result)


@cache
def _cache_root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "tutelage"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        # Cache files are pickles, so a shared, predictable folder would not be safe.
        root = Path(tempfile.mkdtemp(prefix="tutelage-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
        return root
    _prune(root)
    return root


def _prune(root: Path) -> None:
    """Remove the kernels of sources that nobody has imported for a month."""
    for folder in root.glob("[0-9a-f]" * _DIGITS):
        with suppress(OSError):  # another process may be pruning too
            if time.time() - folder.stat().st_mtime > _KEPT_UNUSED:
                shutil.rmtree(folder)


@cache
def _folder(source: Path) -> Path:
    """Where the kernels of `source` are kept. Its time of change says when it was last used."""
    folder = _cache_root() / _fingerprint(source)
    with suppress(OSError):  # Numba makes it, if it is new
        os.utime(folder)
    return folder


def _fingerprint(source: Path) -> str:
    # Kernels that are given a handle hold its layout, whether or not they import it.
    sources, pending = set(), [source, _PACKAGE / "handles.py"]
    while pending:
        path = pending.pop()
        if path not in sources:
            sources.add(path)
            pending += _imports(path)
    text = b"".join(path.read_bytes() for path in sorted(sources))
    return hashlib.sha256(text).hexdigest()[:_DIGITS]


@cache
def _imports(source: Path) -> list[Path]:
    """The files of this package that `source` names in its top-level `from` imports."""
    modules = []
    for dotted, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        module = _PACKAGE.joinpath(*dotted.split("."))
        modules += [module, *(module / name for name in re.findall(r"\w+", names))]
    files = [file for m in modules for file in (m.with_suffix(".py"), m / "__init__.py")]
    return [file for file in files if file.is_file() and file != _PACKAGE / "__init__.py"]
