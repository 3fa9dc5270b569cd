"""Reading recorded states again: for the value of each name, or under advice not yet given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tutelage.agent.counsel import Counsel
from tutelage.agent.player import Player
from tutelage.agent.results import StateError
from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.wiring import Wiring, wire
from tutelage.language import Book
from tutelage.language.nodes import Node
from tutelage.language.values import Array
from tutelage.stepping.counting import APPLIED, FOLLOWED
from tutelage.stepping.ledger import Ledger
from tutelage.stepping.seat import FINE, commit, obey
from tutelage.worlds import Codec
from tutelage.worlds.spaces import info_fields, spell

_LARGEST_ARRAY = 256  # entries; a larger one is not shown
_LONGEST_LIST = 32  # entries of a bare vector that are shown one by one
_MOST_NUMBERS = 5000


class Sight(NamedTuple):
    """All that advice can read of one step. It shares no array with the episode."""

    observation: Doubles
    mask: Bools
    info: dict[Any, Any]  # only its numbers
    suggestions: dict[str, list[float]]  # by function
    action: Ints
    amounts: Doubles

    @classmethod
    def of(cls, player: Player, info: dict[str, Any]) -> "Sight":
        suggestions = {
            label: player.inputs[place].tolist() for label, place in player.wiring.calls.items()
        }
        seen = player.observation.copy(), player.mask.copy(), _numbers(info), suggestions
        return cls(*seen, player.action.copy(), player.amounts.copy())

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        info = sum(8 * field.size for field in info_fields(self.info))
        answers = sum(32 * len(numbers) for numbers in self.suggestions.values())
        return self.observation.nbytes + self.mask.nbytes + info + answers


class Rereader(Player):
    """A player that is shown sights in place of a world, and calls none of the user's code."""

    def see(self, sight: Sight) -> None:
        self.observation[:], self.mask[:] = sight.observation, sight.mask
        self.consult(sight, sight.info)

    def ask(self, label: str, observation: Sight) -> list[float]:
        unknown = [0.0] if label in self.wiring.computed else self.codec.suggestion(None)
        return observation.suggestions.get(label, unknown)

    def repeat(self, sight: Sight) -> None:
        """Choose the action that was taken."""
        self.action[:], self.amounts[:] = sight.action, sight.amounts


def _numbers(info: dict[Any, Any]) -> dict[Any, Any]:
    kept = {key: _numbers(value) for key, value in info.items() if isinstance(value, dict)}
    rest = {key: value for key, value in info.items() if key not in kept}
    return kept | {field.path[0]: np.array(rest[field.path[0]]) for field in info_fields(rest)}


@dataclass(frozen=True)
class Probed(Counsel):
    """Advice wired so that a reading also holds the value of each probe."""

    probes: tuple[Node, ...] = ()

    @cached_property
    def wiring(self) -> Wiring:
        return wire(self.book, self.probes)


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


class Application(NamedTuple):
    """A rule would have applied in the sight at `place`. Did the agent do as it says?."""

    place: int
    says: tuple[str, ...]
    followed: bool


class Rehearsal(NamedTuple):
    """What advice that has not been given would have made of an episode.

    Attributes:
        rules: For each of its rules by label, where it would have applied.
        more: How many of its rules were left out of those.
        fault: The first state in which the advice would have stopped training, and why.
    """

    rules: dict[str, list[Application]]
    more: int
    fault: tuple[int, str] | None


def rehearse(codec: Codec, now: Book, later: Book, sights: Sequence[Sight], most: int) -> Rehearsal:
    """Of the rules that `later` adds to `now`, it reports on the first `most`."""
    known = {(rule.label, rule.key) for rule in now.rules}
    added = [(i, r.label) for i, r in enumerate(later.rules) if (r.label, r.key) not in known]
    new = dict(added[:most])
    player = Rereader(codec, Counsel(later))
    player.keep(Ledger(player.wiring))
    counts, rows = player.ledger.counters.rows, np.array(list(new), np.int64)
    rules: dict[str, list[Application]] = {label: [] for label in new.values()}
    for index, sight in enumerate(sights):
        try:
            player.see(sight)
            if (fault := obey(player.handle)) != FINE:
                player.refuse(fault)
        except StateError as error:
            return Rehearsal(rules, len(added) - len(new), (index, str(error)))
        player.repeat(sight)
        counts[rows] = 0
        commit(player.handle, 0.0)
        if len(applying := rows[counts[rows, APPLIED] > 0]):
            said = player.says()
            for row in applying.tolist():
                says = tuple(dict.fromkeys(text for rule, text in said if rule == row))
                followed = bool(counts[row, FOLLOWED])
                rules[new[row]].append(Application(index, says, followed))
    return Rehearsal(rules, len(added) - len(new), None)
