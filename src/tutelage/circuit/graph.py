"""Turns conditions into units, each made once."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tutelage.arrays import ints
from tutelage.circuit import layout
from tutelage.language.checker import Terms
from tutelage.language.nodes import Node, digest, in_order

_KINDS = {
    "greater": layout.ABOVE,
    "greater_equal": layout.AT_LEAST,
    "fuzzy": layout.FUZZY,
    "before": layout.BEFORE,
    "and": layout.ALL,
    "not": layout.ALL,
    "or": layout.ANY,
    "term": layout.ANY,
}


class Link(NamedTuple):
    source: int
    negated: bool = False


class Place(NamedTuple):
    """A condition, as one piece of advice states it."""

    node: Node
    piece: int


class Graph:
    """The units so far. A negation, or a term with one definition, is a link and needs no unit.

    Rules that arrived together share equal units. Later rules get their own, except for terms:
    learning may have moved the earlier boundaries, and new advice must mean what it says.
    """

    def __init__(self, terms: Terms):
        self.nodes: list[Node] = []
        self.keys: list[str] = []
        self.kinds: list[int] = []
        self.links: list[list[Link]] = []
        self._terms = terms
        self._placed: dict[Place, Link] = {}
        self._negations: dict[int, int] = {}
        self._remembering: list[tuple[int, int]] = []

    def link(self, condition: Node, piece: int) -> Link:
        root = _place(condition, piece)
        for place in in_order(root, self._placed, self._inputs):
            links = [self._placed[source] for source in self._inputs(place)]
            if place.node.op == "not":
                link = Link(links[0].source, not links[0].negated)
            elif place.node.op == "term" and len(links) == 1:
                link = links[0]
            else:
                link = Link(self._add(place.node, digest(place.node.key, str(place.piece)), links))
                if place.node.op == "before":
                    self._remembering.append((link.source, place.piece))
            self._placed[place] = link
        return self._placed[root]

    def unit(self, condition: Node, piece: int) -> int:
        """The unit that holds just when `condition` does."""
        source, negated = link = self.link(condition, piece)
        if negated and source not in self._negations:
            key = digest("not", self.keys[source])
            self._negations[source] = self._add(Node("not", [self.nodes[source]]), key, [link])
        return self._negations[source] if negated else source

    def finish(self) -> layout.Units:
        # What is remembered may depend on the memory itself, so these links are made last.
        while self._remembering:
            unit, piece = self._remembering.pop()
            self.links[unit] = [Link(self.unit(self.nodes[unit].args[0], piece))]
        links = [link for links in self.links for link in links]
        dual = [kind == layout.ANY for kind in self.kinds]
        joins = [
            (source, unit, negated ^ dual[source] ^ dual[unit])
            for unit, kind in enumerate(self.kinds)
            if kind >= layout.ALL
            for source, negated in self.links[unit]
        ]
        return layout.Units(
            ints(self.kinds),
            ints(accumulate(map(len, self.links), initial=0)),
            ints(link.source for link in links),
            np.array([link.negated for link in links], dtype=np.bool_),
            ints(joins, 3)[:, :2].astype(np.uint32, order="C"),
            ints(joins, 3)[:, 2].astype(np.float32),
        )

    def _inputs(self, place: Place) -> list[Place]:
        node, piece = place
        if node.op == "term":
            return [_place(*definition) for definition in self._terms[node.data].items()]
        return [_place(arg, piece) for arg in node.args] if node.op in ("and", "or", "not") else []

    def _add(self, node: Node, key: str, links: list[Link]) -> int:
        self.nodes.append(node)
        self.keys.append(key)
        self.kinds.append(_KINDS.get(node.op, layout.FIXED))
        self.links.append(list(dict.fromkeys(links)))
        return len(self.nodes) - 1


def _place(node: Node, piece: int) -> Place:
    return Place(node, 0 if node.op == "term" else piece)
