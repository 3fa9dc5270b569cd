"""Loading the user's Python, and telling its failures from ours."""

import difflib
import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from tutelage.errors import TutelageError


class UserCodeError(Exception):
    """The user's own code raised. Their exception, with its traceback, is `__cause__`."""


def names_object(text: str) -> bool:
    """Whether `text` has the form `file.py:name`, or is a Python file that lacks the name."""
    return text.endswith(".py") or text.rpartition(":")[0].endswith(".py")


def load_object(reference: str) -> Any:
    """Run the file in `file.py:name`, once however often it is named, and return its `name`."""
    file, _, name = (f"{reference}:" if reference.endswith(".py") else reference).rpartition(":")
    module = _import_file(Path(file).expanduser())
    if hasattr(module, name):
        return getattr(module, name)
    defined = [
        key
        for key, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not key.startswith("_")
    ]
    problem = f"{file} defines no `{name}`." if name else f"Say which object of {file} to use."
    nearest = difflib.get_close_matches(name, defined, n=1) or defined or ["Name"]
    raise TutelageError(f"{problem} Write {' or '.join(f'{file}:{key}' for key in nearest[:5])}.")


def _import_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise TutelageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    path = path.resolve()
    name = "_tutelage_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    make_importable(path.parent)
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        del sys.modules[name]
        raise UserCodeError(f"{path.name} raised {error!r} as it was imported.") from error
    return module


def make_importable(folder: Path) -> None:
    """Let the user's code import its neighbours, without hiding any installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
