"""Gymnasium's spaces as plain data, which a run can store and compare."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from tutelage.errors import TutelageError
from tutelage.schema import Field, Key

# A tree that JSON keeps unchanged. Every node has a "kind"; Dict and Tuple nodes have "parts".
Description = dict[str, Any]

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


def check_actions(node: Description) -> None:
    """Refuse an action space that is not made of discrete choices."""
    for _, leaf in leaves(node):
        if leaf["kind"] == "Box":
            raise TutelageError(
                "This environment has continuous (Box) actions, and Tutelage takes only discrete "
                "ones. Wrap it in gymnasium.wrappers.DiscretizeAction(env, bins=5), in a function "
                "that you pass as file.py:function."
            )
        if "shape" not in leaf:
            raise TutelageError(
                f"Tutelage cannot choose actions from a {leaf['kind']} space. Use Discrete, "
                "MultiDiscrete or MultiBinary, or a Tuple or Dict of them."
            )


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


def spell(path: tuple[Key, ...], root: str = "obs") -> str:
    """A place within an observation, as advice writes it."""
    return root + "".join(f'["{key}"]' if isinstance(key, str) else f"[{key}]" for key in path)
