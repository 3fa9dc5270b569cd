"""Gymnasium's spaces as plain data, which a run can store and compare."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from tutelage.errors import TutelageError
from tutelage.schema import Component, Field, Interval, Key, spell

# A tree that JSON keeps unchanged. Every node has a "kind"; Dict and Tuple nodes have "parts".
Description = dict[str, Any]

LEVELS = 9  # of a continuous component; odd, so that the middle of its range is one

_MOST_WHOLE_VALUES = 1024
# Bounds this large are the limits of a number type, standing in for "unbounded".
_UNBOUNDED = 1e18
_LABELS = ("Discrete", "MultiDiscrete")


def describe_spaces(observation: spaces.Space[Any], action: spaces.Space[Any]) -> Description:
    return {"observation": describe(observation), "action": describe(action)}


def describe(space: spaces.Space[Any]) -> Description:
    """Describe a space. One that is not a fixed array of numbers keeps only its kind."""
    match space:
        case spaces.Dict():
            return {"kind": "Dict", "parts": [[k, describe(s)] for k, s in space.spaces.items()]}
        case spaces.Tuple():
            return {"kind": "Tuple", "parts": [[k, describe(s)] for k, s in enumerate(space)]}
        case spaces.Box():
            return _describe_array("Box", space, space.low, space.high)
        case spaces.Discrete():
            return _describe_array("Discrete", space, space.start, space.start + (space.n - 1))
        case spaces.MultiDiscrete():
            last = space.start + (space.nvec - 1)
            return _describe_array("MultiDiscrete", space, space.start, last)
        case spaces.MultiBinary():
            return _describe_array("MultiBinary", space, 0, 1)
    return {"kind": type(space).__name__}


def _describe_array(kind: str, space: spaces.Space[Any], low: Any, high: Any) -> Description:
    shape = [int(length) for length in space.shape or ()]
    bounds = {"low": _describe_bounds(low), "high": _describe_bounds(high)}
    return {"kind": kind, "shape": shape, "dtype": str(space.dtype), **bounds}


def _describe_bounds(bounds: Any) -> list[float | None]:
    """One bound per entry, or a single one if all agree; None for unbounded."""
    values = np.ravel(bounds).astype(np.float64)
    if (values == values[:1]).all():
        values = values[:1]
    return [value if abs(value) < _UNBOUNDED else None for value in values.tolist()]


def leaves(
    node: Description, path: tuple[Key, ...] = ()
) -> Iterator[tuple[tuple[Key, ...], Description]]:
    """Every space that holds no other, with the keys that lead to it, in the space's order."""
    if "parts" not in node:
        yield path, node
    for key, part in node.get("parts", ()):
        yield from leaves(part, (*path, key))


def fields_of(node: Description) -> tuple[Field, ...]:
    """The arrays of numbers within a described space."""
    return tuple(_field(path, leaf) for path, leaf in leaves(node) if "shape" in leaf)


def _field(path: tuple[Key, ...], leaf: Description) -> Field:
    size = int(np.prod(leaf["shape"]))

    def expand(bounds: list[float | None], missing: float) -> tuple[float, ...]:
        values = tuple(missing if bound is None else bound for bound in bounds)
        return values * size if len(values) == 1 else values

    return Field(
        path,
        tuple(leaf["shape"]),
        expand(leaf["low"], -np.inf),
        expand(leaf["high"], np.inf),
        integer=np.dtype(leaf["dtype"]).kind in "biu",
        categorical=leaf["kind"] in _LABELS,
        single=leaf["dtype"] == "float32",
    )


def components_of(node: Description) -> tuple[Component, ...]:
    """The choices within a described action space. Refuse one that cannot be chosen from."""
    for path, leaf in leaves(node):
        if "shape" not in leaf:
            raise TutelageError(
                f"Tutelage cannot choose actions from a {leaf['kind']} space. Use Box, Discrete, "
                "MultiDiscrete or MultiBinary, or a Tuple or Dict of them."
            )
        if leaf["kind"] == "Box":
            _check_box(spell(path, "action"), leaf)
    components = tuple(
        Component(int(high - low) + 1, int(low))
        if field.integer
        else Component(LEVELS if high > low else 1, 0, Interval(low, high, field.single))
        for field in fields_of(node)
        for low, high in zip(field.low, field.high, strict=True)
    )
    if not components:
        raise TutelageError("The action space holds no numbers. Give it one at least.")
    return components


def _check_box(place: str, leaf: Description) -> None:
    if None in leaf["low"] + leaf["high"]:
        raise TutelageError(
            f"`{place}` is a Box without bounds, so there is no range to search. Give it the "
            "lowest and highest amounts worth trying, as in gymnasium.spaces.Box(-1, 1, shape)."
        )
    if np.dtype(leaf["dtype"]).kind in "biu":
        if np.subtract(leaf["high"], leaf["low"]).max(initial=0) >= _MOST_WHOLE_VALUES:
            raise TutelageError(
                f"`{place}` is a Box of over {_MOST_WHOLE_VALUES:,} whole numbers, each of which "
                "would be an action of its own. Make it float32, and round in the environment."
            )
    elif leaf["dtype"] not in ("float32", "float64"):
        raise TutelageError(f"`{place}` is a Box of {leaf['dtype']}. Make it float32 or float64.")


def info_fields(info: dict[str, Any], path: tuple[Key, ...] = ()) -> tuple[Field, ...]:
    """The numbers and arrays of numbers within an `info` dictionary."""
    fields: list[Field] = []
    for key, value in info.items():
        if isinstance(value, dict):
            fields += info_fields(value, (*path, key))
            continue
        try:
            array = np.asarray(value)
        except (TypeError, ValueError):
            continue
        if array.dtype.kind in "biuf" and array.size:
            # Only a flag is known to stay whole: a total that starts as 0 may go on as 0.5.
            flag = array.dtype.kind == "b"
            low, high = (0.0, 1.0) if flag else (-np.inf, np.inf)
            bounds = (low,) * array.size, (high,) * array.size
            single = array.dtype == np.float32
            fields.append(Field((*path, key), array.shape, *bounds, integer=flag, single=single))
    return tuple(fields)
