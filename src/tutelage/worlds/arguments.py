"""Checks of the arguments that the built-in worlds take."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from tutelage.errors import TutelageError


def check_number(name: str, value: Any, low: int, high: int, kind: type = Integral) -> None:
    if not (isinstance(value, kind) and low <= value <= high):  # type: ignore[operator]
        number = "a whole number" if kind is Integral else "a number"
        raise TutelageError(f"{name} must be {number} from {low} to {high}, not {value!r}.")


def check_render_mode(world: str, mode: str | None, modes: Sequence[str]) -> None:
    if mode not in (None, *modes):
        raise TutelageError(f"{world} renders as {' or '.join(map(repr, modes))}, not {mode!r}.")
