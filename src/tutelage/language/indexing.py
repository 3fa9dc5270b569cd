"""Reaching into the observation, `info` and arrays."""

from __future__ import annotations

import math
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from tutelage.language import syntax
from tutelage.language.bounds import Bounds
from tutelage.language.diagnostics import Span, listing
from tutelage.language.nodes import Node
from tutelage.language.scope import Scope
from tutelage.language.values import Array, Branch, Value
from tutelage.schema import Field, Key

if TYPE_CHECKING:
    from tutelage.language.reader import Reader


class Inputs:
    """The tree of keys under `obs` and `info`, with numbers at its leaves."""

    def __init__(self, scope: Scope):
        self._scope = scope
        fields = scope.schema.fields
        self._offsets = dict(
            zip(fields, accumulate((f.size for f in fields), initial=0), strict=False)
        )
        self._fields = {Branch("obs", field.path): field for field in fields}
        self._fields |= {Branch("info", field.path): field for field in scope.schema.info}
        self._keys: dict[Branch, dict[Key, None]] = {Branch("obs"): {}, Branch("info"): {}}
        for leaf in self._fields:
            for depth, key in enumerate(leaf.path):
                self._keys.setdefault(Branch(leaf.root, leaf.path[:depth]), {})[key] = None
        self._values: dict[Branch, Node | Array] = {}

    def is_absent(self, branch: Branch) -> bool:
        return branch not in self._keys

    def at(self, branch: Branch) -> Value:
        if branch not in self._fields:
            return branch
        if branch not in self._values:
            self._values[branch] = self._leaf(branch.root, self._fields[branch])
        return self._values[branch]

    def _leaf(self, root: str, field: Field) -> Node | Array:
        if root == "info":
            self._scope.inputs.setdefault(field)
        offset = self._offsets[field] if root == "obs" else 0

        @cache
        def entry(place: int) -> Node:
            if root == "info":  # no space vouches for these: a 0 at reset may be 0.3 later
                return Node("info", (), (field.path, place), Bounds(), field.single)
            return observed(field, offset, place)

        return Array(np.arange(field.size).reshape(field.shape), entry) if field.shape else entry(0)

    def number_at(self, branch: Branch, span: Span) -> Node | Array:
        """The number under a key that `info` may gain on later steps."""
        if self.is_absent(branch):
            return self._leaf("info", Field(branch.path, (), (-math.inf,), (math.inf,)))
        parts = [Branch(branch.root, (*branch.path, key)) for key in self._keys[branch]]
        raise span.error(
            f"{span.quoted} has parts, and is not itself a number.",
            f"Choose one: {listing(parts)}." if parts else f'Give a key, as in {branch}["cost"].',
        )

    def child(self, branch: Branch, key: Key, span: Span) -> Value:
        keys = self._keys.get(branch, {})
        if isinstance(key, int) and key < 0 and keys and all(isinstance(k, int) for k in keys):
            key += max(map(int, keys)) + 1
        elif key not in keys:
            alike = [k for k in keys if str(k).casefold() == str(key).casefold()]
            key = alike[0] if len(alike) == 1 else key
        if key in keys or (branch.root == "info" and isinstance(key, str)):
            return self.at(Branch(branch.root, (*branch.path, key)))
        if not keys:
            raise span.error(
                f"`{branch}` held no array when the environment was reset.",
                "Only single numbers may appear later. Have reset() return this key too.",
            )
        message = f"`{branch}` has no numbers under {span.quoted}."
        raise span.misspelt(message, str(key), map(str, keys), f"Its keys are {listing(keys)}.")


def observed(field: Field, offset: int, place: int) -> Node:
    """One entry of a field that starts at `offset` in the flat observation."""
    bounds = Bounds(float(field.low[place]), float(field.high[place]), field.integer)
    return Node("obs", (), offset + place, bounds, field.single)


def indexed(reader: Reader, index: syntax.Index) -> Value:
    value = reader.value(index.base)
    axis = 0  # slices keep their axes, so the next subscript applies past them
    for subscript in index.subscripts:
        span = subscript.span
        if isinstance(value, Branch):
            value = reader.inputs.child(value, _key(reader, subscript, value), span)
        elif isinstance(value, Node) or axis == len(value.shape):
            raise span.error(
                f"{index.base.span.quoted} has no more parts to choose from.",
                "Remove this index: what is left is a single number.",
            )
        elif isinstance(subscript, syntax.Text):
            raise span.error(
                f"{index.base.span.quoted} is an array, and has no keys.",
                f"Use an index from 0 to {value.shape[axis] - 1}.",
            )
        elif isinstance(subscript, syntax.Slice):
            value = _sliced(reader, value, axis, subscript)
            axis += 1
        else:
            value = _chosen(reader, value, axis, subscript)
    if isinstance(value, Array) and not value.shape:
        return reader.entries(value, index.span)[0]
    return value


def _key(reader: Reader, subscript: syntax.Expression, branch: Branch) -> Key:
    if isinstance(subscript, syntax.Text):
        return subscript.value
    if isinstance(subscript, syntax.Slice) or (
        isinstance(subscript, syntax.Name) and reader.find("let", subscript) is None
    ):
        raise subscript.span.error(
            f"`{branch}` is read by one key at a time.",
            f'Give a number, or a key in quotes, as in {branch}["{subscript.span.text}"].',
        )
    return whole_constant(reader, subscript, "A key")


def whole_constant(reader: Reader, expression: syntax.Expression, what: str) -> int:
    node = reader.number(expression)
    if not (node.is_constant and node.bounds.whole):
        raise expression.span.error(
            f"{what} must be a whole number that does not depend on the state.",
            "Write the number itself. A single index into an array may be computed.",
        )
    return int(node.data)


def _sliced(reader: Reader, array: Array, axis: int, part: syntax.Slice) -> Array:
    size = array.shape[axis]
    bounds = [whole_constant(reader, b, "A slice's bound") if b else None for b in part.bounds]
    chosen = slice(*bounds)
    outside = any(abs(bound) > size for bound in bounds[:2] if bound)
    if outside or chosen.step == 0 or not range(size)[chosen]:
        problem = "reaches past the end" if outside else "is empty"
        raise part.span.error(
            f"This slice {problem}: there are {size} entries.", f"Keep it within 0:{size}."
        )
    before = (slice(None),) * (len(array.picks) + axis)
    return Array(array.places[(*before, chosen)], array.entry, array.picks)


def _chosen(reader: Reader, array: Array, axis: int, subscript: syntax.Expression) -> Array:
    size, picked = array.shape[axis], len(array.picks)
    node = reader.number(subscript)
    if not node.is_constant:
        position = Node("position", [node], size, Bounds(0.0, size - 1.0, True))
        places = np.moveaxis(array.places, picked + axis, picked)
        return Array(places, array.entry, (*array.picks, position))
    if not (node.bounds.whole and -size <= node.data < size):
        raise subscript.span.error(
            f"There is no entry {node.data:g}: there are {size} entries.",
            f"Use a whole number from 0 to {size - 1}.",
        )
    places = np.moveaxis(array.places, picked + axis, 0)[int(node.data), ...]
    return Array(places, array.entry, array.picks)
