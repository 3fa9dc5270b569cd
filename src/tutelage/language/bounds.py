"""What can be said of a value before it is computed: its range, and whether it is whole."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

UFUNCS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name)
    for name in (
        *("add", "subtract", "multiply", "divide", "floor_divide", "mod", "power", "arctan2"),
        *("negative", "abs", "sqrt", "sin", "cos", "exp", "log", "floor", "round", "sign"),
        *("greater", "greater_equal", "equal"),
    )
}
CONDITIONS = frozenset(
    ("greater", "greater_equal", "equal", "and", "or", "not", "true", "fuzzy", "term", "before")
)


class Bounds(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False


_FIXED = dict.fromkeys(CONDITIONS, Bounds(0.0, 1.0, True)) | {
    "sin": Bounds(-1.0, 1.0),
    "cos": Bounds(-1.0, 1.0),
    "arctan2": Bounds(-math.pi, math.pi),
    "sign": Bounds(-1.0, 1.0, True),
}


def bounds_of(op: str, args: Sequence[Bounds]) -> Bounds:
    """Interval arithmetic. Bounds only describe values to learners; no meaning rests on them."""
    if op in _FIXED:
        return _FIXED[op]
    if op in ("argmin", "argmax"):
        return Bounds(0.0, len(args) - 1.0, True)
    lows, highs, wholes = zip(*(args[1:] if op == "pick" else args), strict=True)
    whole = all(wholes)
    match op:
        case "add" | "sum":
            return _between(sum(lows), sum(highs), whole)
        case "subtract":
            return _between(lows[0] - highs[1], highs[0] - lows[1], whole)
        case "min":
            return Bounds(min(lows), min(highs), whole)
        case "max":
            return Bounds(max(lows), max(highs), whole)
        case "pick" | "previous":
            return Bounds(min(lows), max(highs), whole)
        case "negative":
            return Bounds(-highs[0], -lows[0], whole)
        case "abs":
            return Bounds(max(lows[0], -highs[0], 0.0), max(highs[0], -lows[0]), whole)
        case "multiply":
            corners = [a * b if a and b else 0.0 for a in args[0][:2] for b in args[1][:2]]
            return Bounds(min(corners), max(corners), whole)
        case "divide" | "floor_divide":
            return _quotient(op, *args)
        case "mod":
            top = highs[1] - 1 if whole else highs[1]
            return Bounds(0.0, top, whole) if lows[1] > 0 else Bounds(whole=whole)
        case "sqrt" | "exp" | "log" | "floor" | "round":
            ends = [max(lows[0], 0.0) if op == "sqrt" else lows[0], highs[0]]
            with np.errstate(all="ignore"):
                low, high = UFUNCS[op](ends).tolist()
            return _between(low, high, op in ("floor", "round"))
    return Bounds()


def _quotient(op: str, dividend: Bounds, divisor: Bounds) -> Bounds:
    whole = op == "floor_divide"
    if divisor.low <= 0 <= divisor.high:
        return Bounds(whole=whole)
    corners = [a // b if whole else a / b for a in dividend[:2] for b in divisor[:2]]
    if any(map(math.isnan, corners)):
        return Bounds(whole=whole)
    return Bounds(min(corners), max(corners), whole)


def _between(low: float, high: float, whole: bool) -> Bounds:
    return Bounds(low, high, whole) if low <= high else Bounds(whole=whole)
