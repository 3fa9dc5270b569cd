"""Python functions that compute names for advice, and checking what they return."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from tutelage.agent import advisers
from tutelage.agent.results import StateError
from tutelage.arrays import Doubles
from tutelage.errors import TutelageError
from tutelage.language.computed import Computed
from tutelage.worlds import UserCodeError

F = TypeVar("F", bound=Callable[..., Any])

_MARK = "_computes_names"
_MOST_NUMBERS = 10_000


def let(function: F) -> F:
    """Mark a function of the observation, or a controller's class, as a LET and not an adviser.

    Given as advice, it declares its own name for the number or array that it returns. If it returns
    a dictionary, it declares each key. Later advice can read these, and so does the learner.
    """
    try:
        setattr(function, _MARK, True)
    except AttributeError:
        raise TutelageError(
            f"{function!r:.80} cannot be marked. Put @tutelage.let above a `def` or a `class`."
        ) from None
    return function


def computes_names(function: object) -> bool:
    return getattr(function, _MARK, False) is True


def shapes_of(function: advisers.Adviser, observation: Any) -> dict[str, list[int]]:
    """Find the names and their shapes by trying `function` on one observation."""
    label = advisers.name_of(function)
    trial = advisers.copies({label: function}) or {label: function}
    advisers.reset(trial)
    values = _call(trial[label], observation)
    if not 0 < sum(value.size for value in values.values()) <= _MOST_NUMBERS:
        raise TutelageError(
            f"`{label}` must compute from 1 to {_MOST_NUMBERS:,} numbers, since each is an input "
            "to the learner. Return what matters in the observation, such as a position."
        )
    if len({name.casefold() for name in values}) < len(values):
        raise TutelageError(f"`{label}` computes names that differ only in case. Rename one.")
    return {name: list(value.shape) for name, value in values.items()}


def compute(computed: Computed, function: advisers.Adviser, observation: Any) -> Doubles:
    """The numbers of all its names, end to end."""
    values, expected = _call(function, observation), dict(computed.shapes)
    if (found := {name: value.shape for name, value in values.items()}) != expected:
        raise StateError(
            f"`{computed.label}` first computed the shapes {expected}, and now {found}. Return "
            "the same names and shapes every time."
        )
    return np.concatenate([values[name].ravel() for name in expected])


def _call(function: advisers.Adviser, observation: Any) -> dict[str, Doubles]:
    label = advisers.name_of(function)
    try:
        result = function(observation)
    except Exception as error:
        raise UserCodeError(f"The function `{label}` raised {error!r}.") from error
    named = result if isinstance(result, Mapping) else {label: result}
    return {str(name): _numbers(value, name, label) for name, value in named.items()}


def _numbers(value: Any, name: object, label: str) -> Doubles:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf" or not array.size or not np.isfinite(array).all():
        raise StateError(
            f"The function `{label}` computed {value!r:.80} for `{name}`, which must be finite "
            "numbers. Where there is nothing to find, return zeros, and a second name that says so."
        )
    return array.astype(np.float64)
