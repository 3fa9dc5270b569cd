"""Checks on a learner's settings."""

import math
from numbers import Integral, Real
from typing import Any

from tutelage.errors import TutelageError


def check_whole(settings: Any, name: str, low: int, high: int, step: int = 1) -> None:
    """Refuse a setting that is not a multiple of `step` from `low` to `high`."""
    value = getattr(settings, name)
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and low <= value <= high and value % step == 0):
        kind = "a whole number" if step == 1 else f"a multiple of {step}"
        raise TutelageError(f"{name} must be {kind} from {low} to {high:,}, not {value!r}.")


def check_number(settings: Any, name: str, high: float = math.inf, *, zero: bool = True) -> None:
    """Refuse a setting that is not a finite number from 0 (or just above it) to `high`."""
    value: Any = getattr(settings, name)
    number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (number and 0 <= value <= high and (zero or value > 0)):
        lower = "at least 0" if zero else "above 0"
        upper = f" and at most {high:g}" if high < math.inf else ""
        raise TutelageError(f"{name} must be a number {lower}{upper}, not {value!r}.")
