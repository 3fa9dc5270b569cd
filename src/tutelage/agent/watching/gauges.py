"""The value of each name in a recorded state."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tutelage.agent.counsel import Probed
from tutelage.agent.watching.sights import Rereader, Sight
from tutelage.language import Book
from tutelage.language.nodes import Node
from tutelage.language.values import Array
from tutelage.schema import spell
from tutelage.stepping.seat import commit, obey
from tutelage.worlds import Codec

_LARGEST_ARRAY = 256  # entries; a larger one is not shown
_LONGEST_LIST = 32  # entries of a bare vector that are shown one by one
_MOST_NUMBERS = 5000


class Gauges:
    """The values of a book's names, and of the parts of the observation that have none."""

    def __init__(self, codec: Codec, book: Book):
        named = dict(_named(book))
        probes = tuple(node for nodes in named.values() for node in nodes.flat)
        self.player = Rereader(codec, Probed(book, probes=probes))
        place = np.vectorize(self.player.wiring.sensors.__getitem__, otypes=[np.int64])
        self._named = {name: place(nodes) for name, nodes in named.items()}
        self._conditions = {n for n, nodes in named.items() if nodes.flat[0].is_condition}
        self._unnamed = dict(_unnamed(book, {node.data for node in probes if node.op == "obs"}))

    def read(self, sight: Sight) -> dict[str, Any]:
        """A number, a truth or an array for each name. Then move past the sight's action."""
        player = self.player
        player.see(sight)
        obey(player.handle)
        values = player.handle.value.percept.reading.values
        found = {name: values[places] for name, places in self._named.items()}
        found |= {name: found[name] > 0 for name in self._conditions}
        found |= {name: sight.observation[places] for name, places in self._unnamed.items()}
        player.repeat(sight)
        commit(player.handle, 0.0)
        return found


def _named(book: Book) -> Iterator[tuple[str, Any]]:
    """The user's names and then the shipped ones, each with an array of its nodes."""
    room, spans = _MOST_NUMBERS, set()
    for name in sorted(book.names, key=lambda name: name.shipped):
        meaning = name.meaning
        is_synonym = name.kind != "term" and name.span in spans
        if name.kind not in ("let", "term", "object") or is_synonym:
            continue
        spans.add(name.span)
        if isinstance(meaning, Node):
            nodes = np.array(meaning)
        elif isinstance(meaning, Array) and 0 < np.prod(meaning.shape) <= _LARGEST_ARRAY:
            nodes = np.reshape(np.array(meaning.entries()), meaning.shape)
        else:
            continue
        if (room := room - nodes.size) >= 0:
            yield name.name, nodes


def _unnamed(book: Book, named: set[int]) -> Iterator[tuple[str, Any]]:
    start = 0
    for field in book.schema.fields:
        places = np.arange(start, start + field.size).reshape(field.shape)
        start += field.size
        if len(field.shape) == 1 and field.size <= _LONGEST_LIST:
            entries = enumerate(places.tolist())
            yield from ((spell((*field.path, i)), at) for i, at in entries if at not in named)
        elif 0 < field.size <= _LARGEST_ARRAY and named.isdisjoint(places.flat):
            yield spell(field.path), places
