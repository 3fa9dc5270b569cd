"""Checking a run's JSON against the dataclasses that it was written from."""

from collections.abc import Mapping
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

T = TypeVar("T")


def from_record(kind: type[T], record: Mapping[str, Any]) -> T:
    """The dataclass `kind` with these fields. Raise ValueError or TypeError if they do not fit."""
    for name, annotation in kind.__annotations__.items():
        if name in record and not _fits(record[name], annotation):
            raise ValueError(f"{name} cannot be {record[name]!r:.40}")
    return kind(**record)


def _fits(value: Any, annotation: Any) -> bool:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind is UnionType:
        return any(_fits(value, part) for part in parts)
    if kind is dict:
        return type(value) is dict and all(_fits(item, parts[1]) for item in value.values())
    if kind is list:
        return type(value) is list and all(_fits(item, parts[0]) for item in value)
    if kind is tuple:
        return type(value) is list and len(value) == len(parts) and all(map(_fits, value, parts))
    if kind is int:  # every whole number in a run is a count, a step or a seed
        return type(value) is int and value >= 0
    return kind is Any or type(value) is kind
