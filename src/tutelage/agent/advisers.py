"""Python functions and controllers as advice."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tutelage.errors import TutelageError
from tutelage.worlds import UserCodeError

Adviser = Callable[[Any], Any]


def check_adviser(adviser: object) -> None:
    if isinstance(adviser, type):
        raise TutelageError(f"{adviser.__name__} is a class. Give an instance of it as advice.")
    if not callable(adviser):
        raise TutelageError(
            "Advice is text, a Path, or something to call with the observation (a function, or "
            f"an object with __call__ and perhaps reset), not {adviser!r:.80}."
        )
    try:
        inspect.signature(adviser).bind(None)
    except TypeError:
        raise TutelageError(
            f"{name_of(adviser)} must take one argument, the observation, and return an action "
            "or None."
        ) from None
    except ValueError:  # some built-in callables have no signature
        pass


def is_same(one: Adviser, other: Adviser, source: str | None) -> bool:
    """Identity, except that a method, or `file.py:Class` as the source, is made anew each time."""
    if source and source.endswith(f".py:{type(one).__name__}"):
        return type(one) is type(other)
    return one is other or (inspect.ismethod(one) and one == other)


def name_of(adviser: Adviser) -> str:
    return re.sub(r"\W", "", getattr(adviser, "__name__", type(adviser).__name__))


def source_of(adviser: Adviser) -> str:
    """Where an adviser was defined, as `file.py:name` if that is known."""
    code = getattr(adviser, "__code__", None) or getattr(type(adviser).__call__, "__code__", None)
    file = Path(code.co_filename).name if code else ""
    return f"{file}:{name_of(adviser)}" if file.endswith(".py") else name_of(adviser)


def reset(advisers: Mapping[str, Adviser]) -> None:
    """Tell the controllers that an episode starts."""
    for label, adviser in advisers.items():
        if _is_controller(adviser):
            try:
                _owner(adviser).reset()
            except Exception as error:
                raise UserCodeError(f"The reset of advice `{label}` raised {error!r}.") from error


def for_lane(advisers: dict[str, Adviser], first: bool) -> dict[str, Adviser]:
    """The user's own objects for the first lane, and copies for any other."""
    own = advisers if first else copies(advisers)
    if own is None:
        raise cannot_share(advisers)
    return own


def cannot_share(advisers: Mapping[str, Adviser]) -> TutelageError:
    return TutelageError(
        "Episodes that run side by side each need their own controller, and copy.deepcopy "
        f"fails on one of {', '.join(advisers)}. Make it copyable, or run one at a time."
    )


def copies(advisers: Mapping[str, Adviser]) -> dict[str, Adviser] | None:
    """Advisers whose state is their own, or None if a controller cannot be copied."""
    try:
        return {
            label: copy.deepcopy(adviser) if _is_controller(adviser) else adviser
            for label, adviser in advisers.items()
        }
    except Exception:  # it holds a lock, a socket or a device, and each objects in its own way
        return None


def _owner(adviser: Adviser) -> Any:
    return getattr(adviser, "__self__", adviser)


def _is_controller(adviser: Adviser) -> bool:
    return callable(getattr(_owner(adviser), "reset", None))
