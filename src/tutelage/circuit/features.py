"""The LET values that learners take as inputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from tutelage.arrays import Doubles
from tutelage.language import Book, nodes
from tutelage.language.bounds import UFUNCS, Bounds
from tutelage.language.computed import is_image
from tutelage.language.indexing import observed
from tutelage.language.nodes import Node
from tutelage.language.values import Array
from tutelage.schema import spell

_LONGEST_WAIT = 100  # what a learner sees of `steps_since`, which is a million until it happens
_LARGEST_TABLE = 1024
_TABULATED: dict[str, Any] = {
    **UFUNCS,
    "min": lambda *columns: reduce(np.minimum, columns),
    "max": lambda *columns: reduce(np.maximum, columns),
}


@dataclass(frozen=True)
class Feature:
    """One entry of `Reading.features`. Its `key` changes only if its definition does."""

    key: str
    name: str
    integer: bool
    low: float
    high: float


def features_of(book: Book) -> dict[Node, Feature]:
    """Each distinct LET value that varies and is not simply an entry of the observation.

    Where images are hidden, a learner reads features alone, so the other entries are features too.
    """
    plain = ("constant",) if book.hidden else ("obs", "constant")
    features: dict[Node, Feature] = {}
    tables: dict[Node, tuple[Node | None, Doubles] | None] = {}
    for name, node in _named_values(book):
        if node.op in ("waited", "since"):
            name = f"min({name}, {_LONGEST_WAIT})"
            node = nodes.apply("min", node, nodes.constant(_LONGEST_WAIT))
        if node.op not in plain and not node.inferred and node not in features:
            low, high, whole = _tightest(node, tables)
            features[node] = Feature(node.key, name, whole, float(low), float(high))
    return features


def _named_values(book: Book) -> Iterator[tuple[str, Node]]:
    start = 0
    for field in book.schema.fields if book.hidden else ():
        for place in () if is_image(field) else range(field.size):
            yield f"entry {start + place}", observed(field, start, place)
        start += field.size
    for definition in book.names:
        name, value = definition.name, definition.meaning
        if definition.kind == "let" and isinstance(value, Node):
            yield name, value
        elif definition.kind == "let" and isinstance(value, Array):
            for index, node in zip(np.ndindex(value.shape), value.entries(), strict=True):
                yield spell(index, name), node


def _tightest(root: Node, tables: dict[Node, tuple[Node | None, Doubles] | None]) -> Bounds:
    """Exact bounds where `root` decodes one small whole observation: every value is tried."""
    for node in nodes.in_order(root, tables):
        low, high, whole = node.bounds
        tables[node] = None
        if node.is_constant:
            tables[node] = None, np.array([low])
        elif node.op == "obs" and whole and high - low < _LARGEST_TABLE:
            tables[node] = node, np.arange(low, high + 1)
        elif node.op in _TABULATED and node.bounds.whole:
            args = [table for arg in node.args if (table := tables[arg])]
            sources = {source for source, _ in args if source}
            if len(args) == len(node.args) and len(sources) == 1:
                with np.errstate(all="ignore"):
                    column = _TABULATED[node.op](*[values for _, values in args])
                tables[node] = sources.pop(), column.astype(np.float64)
    if (table := tables[root]) and np.isfinite(table[1]).all():
        return Bounds(table[1].min(), table[1].max(), True)
    return root.bounds
