"""From a book of advice to the arrays that kernels read, and what each of their entries is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tutelage.arrays import Doubles, Ints, ints
from tutelage.circuit import layout, opcodes
from tutelage.circuit.assembler import Assembler, Memory
from tutelage.circuit.features import Feature, features_of
from tutelage.circuit.graph import Graph
from tutelage.circuit.layout import Circuit, Reading
from tutelage.circuit.reach import behind, wired
from tutelage.language import Book, nodes
from tutelage.language.amounts import edge, sign_of
from tutelage.language.computed import Computed
from tutelage.language.nodes import Node
from tutelage.language.rules import Conclusion
from tutelage.schema import Field, Key, Schema

_MOODS = {"do": layout.DO, "do_not": layout.DO_NOT, "never": layout.NEVER}
SIGNS = {"==": 0, ">": 1, ">=": 2, "<": -1, "<=": -2}
_ON_THE_PAST = ("amount", "before", "last", "latch", "previous", "since", "waited")
_LIFETIME = 20_000  # training steps over which a bonus of ordinary confidence fades


@dataclass(frozen=True, eq=False)
class Wiring:
    """Compiled advice.

    Attributes:
        input_size: The flat observation comes first. Only FORGET moves the other inputs.
        info_inputs: The fields to copy from `info` on each step, and where each starts.
        function_inputs: Where each function's suggestion goes: as `Codec.suggestion` gives it.
        computed: By label, the functions that compute names, and where their numbers start.
        unit_keys, vote_keys: The same for the same unit or vote in any wiring.
        memory_cells: Which part of memory serves what.
        sensors: Where each number that a plan reads is, in `Reading.values`.
        triggers: Where rules do something other than vote, such as INFER: rows of the rule, a
            unit and whether it is negated, in order of rule.
    """

    book: Book
    circuit: Circuit
    input_size: int
    info_inputs: list[tuple[Field, int]]
    function_inputs: dict[str, int]
    computed: dict[str, tuple[Computed, int]]
    features: list[Feature]
    unit_keys: list[str]
    vote_keys: list[str]
    memory_size: int
    memory_cells: dict[str, slice]
    sensors: dict[Node, int]
    triggers: Ints

    @cached_property
    def calls(self) -> dict[str, slice]:
        """The inputs that each of the user's functions fills, whether it names or advises."""
        width = len(self.book.schema.components)
        names = {label: slice(at, at + c.size) for label, (c, at) in self.computed.items()}
        return names | {label: slice(at, at + width) for label, at in self.function_inputs.items()}

    def new_reading(self) -> Reading:
        program, units = self.circuit.program, len(self.unit_keys)
        registers = len(program.constants) + len(program.loads) + len(program.code)
        return Reading(
            features=np.zeros(len(self.features)),
            margins=np.zeros(units),
            truth=np.zeros(units, dtype=np.bool_),
            slots=np.full(len(self.vote_keys), -1, dtype=np.int64),
            amounts=np.full(len(self.vote_keys), np.nan),
            limits=np.zeros((len(self.circuit.ranges), 2)),
            rivals=np.full(2 * len(self.circuit.disputes.rivals), -1, dtype=np.int64),
            standings=np.zeros((4, self.circuit.first_slots[-1])),
            bonuses=np.zeros((2, len(self.circuit.bonuses.rules))),
            values=np.zeros(registers + units),
        )

    def carry_memory(self, old: "Wiring", memory: Doubles) -> Doubles:
        """What `old` remembered of an episode, laid out for this wiring along the last axis."""
        carried = np.zeros((*memory.shape[:-1], self.memory_size))
        for key, cells in self.memory_cells.items():
            if key in old.memory_cells:
                carried[..., cells] = memory[..., old.memory_cells[key]]
        return carried

    @property
    def never_needs_memory(self) -> bool:
        """Whether some NEVER depends on earlier steps, and so on the episode's memory."""
        conclusions = [c for rule in self.book.rules for c in rule.conclusions if c.mood == "never"]
        roots = [node for c in conclusions for node in (c.condition, c.value)]
        return any(node.op in _ON_THE_PAST for node in behind(self.book, roots))


def wire(book: Book, sensors: Sequence[Node] = ()) -> Wiring:
    """Compile `book`, and a plan's `sensors`. A vote's `rule` is an index into `book.rules`."""
    schema = book.schema
    first_slots, starts = schema.first_slots, [space.start for space in schema.components]
    graph = Graph(book.terms)
    votes, vote_keys, conclusions, triggers, bonuses = [], [], [], [], []
    for index, rule in wired(book):
        for term, condition in rule.inferences:
            graph.link(nodes.term(term), rule.piece)
            triggers.append((index, *graph.link(condition, book.terms[term][condition])))
        for condition, amount in rule.bonuses:
            bonuses.append((graph.unit(condition, rule.piece), amount, index))
            triggers.append((index, bonuses[-1][0], False))
        for conclusion in rule.conclusions:
            votes.append(
                (graph.unit(conclusion.condition, rule.piece), _MOODS[conclusion.mood], index)
            )
            vote_keys.append(nodes.digest(rule.identity, conclusion.key))
            conclusions.append(conclusion)
    inferred = {node: graph.unit(node, 0) for node in sensors if node.inferred}
    units = graph.finish()

    features = features_of(book)
    ranges = _ranges(schema)
    memory = Memory(first_slots[-1], len(ranges))
    computed = [edge(c.value) for c in conclusions if not _is_fixed(schema, c)]
    computed += [c.rival for c in conclusions if c.rival] + [amount for _, amount, _ in bonuses]
    computed += [node for node in sensors if not node.inferred]
    tested = [_tested(node, kind) for node, kind in zip(graph.nodes, graph.kinds, strict=True)]
    assembler = Assembler([*features, *computed, *(n for pair in tested for n in pair)], memory)
    registers = assembler.registers
    sides = [(registers[pair[0]], registers[pair[-1]]) if pair else (0, 0) for pair in tested]
    for unit in np.flatnonzero(units.kind == layout.BEFORE):
        cell = memory.reserve(graph.keys[unit])
        sides[unit] = cell, cell
        assembler.stores.append((opcodes.KEEP, cell, len(registers) + graph.links[unit][0].source))
    targets = [
        (c.component, first_slots[c.component] + int(c.value.data) - starts[c.component], 0)
        if _is_fixed(schema, c)
        else (c.component, -1, registers[edge(c.value)])
        for c in conclusions
    ]

    *inputs, (_, input_size) = _input_offsets(book)
    offsets = {_key(source): at for source, at in inputs}
    functions = {rule.label for rule in book.rules if rule.is_function}
    voters, kinds, owners = (ints(vote[column] for vote in votes) for column in range(3))
    confidence = np.array([book.rules[rule].confidence for _, _, rule in votes], np.float64)
    circuit = Circuit(
        units,
        layout.Votes(voters, kinds, owners, confidence),
        assembler.program(offsets),
        ints(sides, 2),
        ints(targets, 3),
        ints(registers[node] for node in features),
        ints(first_slots),
        ints(starts),
        ranges,
        ints(SIGNS[sign_of(c.value)] for c in conclusions),
        _disputes(conclusions, confidence, registers),
        _bonuses(book, bonuses, registers),
    )
    return Wiring(
        book,
        circuit,
        input_size,
        [(source, at) for source, at in inputs if isinstance(source, Field)],
        {source: at for source, at in inputs if isinstance(source, str) and source in functions},
        {source.label: (source, at) for source, at in inputs if isinstance(source, Computed)},
        list(features.values()),
        graph.keys,
        vote_keys,
        memory.size,
        memory.cells,
        {n: len(registers) + inferred[n] if n.inferred else registers[n] for n in sensors},
        ints(triggers, 3),
    )


def _disputes(
    conclusions: list[Conclusion], confidence: Doubles, registers: dict[Node, int]
) -> layout.Disputes:
    rivals = {vote: registers[c.rival] for vote, c in enumerate(conclusions) if c.rival}
    plain = [vote for vote, c in enumerate(conclusions) if c.mood != "never" and not c.rival]
    contested = rivals or len(set(confidence[plain])) > 1
    return layout.Disputes(ints(plain if contested else []), ints(rivals), ints(rivals.values()))


def _bonuses(
    book: Book, bonuses: list[tuple[int, Node, int]], registers: dict[Node, int]
) -> layout.Bonuses:
    """`bonuses` holds the unit, the amount and the rule of each."""
    rules, columns = np.unique(ints(rule for _, _, rule in bonuses), return_inverse=True)
    rows = [
        (unit, registers[amount], c) for (unit, amount, _), c in zip(bonuses, columns, strict=True)
    ]
    lifetimes = [_LIFETIME * book.rules[rule].confidence for rule in rules]
    return layout.Bonuses(ints(rows, 3), rules, np.array(lifetimes, np.float64))


def _is_fixed(schema: Schema, conclusion: Conclusion) -> bool:
    """Whether it names the same slot in every state. NEVER's bounds can move any amount."""
    return conclusion.value.is_constant and not schema.components[conclusion.component].interval


def _ranges(schema: Schema) -> Doubles:
    intervals = [space.interval for space in schema.components] if schema.continuous else []
    rows = [(i.low, i.high, i.single) if i else (np.nan,) * 3 for i in intervals]
    return np.array(rows, np.float64).reshape(-1, 3)


def _tested(node: Node, kind: int) -> tuple[Node, ...]:
    """The numbers that a unit reads."""
    return node.args if kind < layout.FIXED else (node,) if kind == layout.FIXED else ()


def _key(source: Field | Computed | str) -> str | tuple[Key, ...]:
    """How the nodes that read an input refer to it."""
    if isinstance(source, Field):
        return source.path
    return source.label if isinstance(source, Computed) else source


def _input_offsets(book: Book) -> Iterator[tuple[Field | Computed | str, int]]:
    """Where each input past the observation starts, then where they end."""
    offset = book.schema.observation_size
    for source in book.inputs:
        yield source, offset
        offset += len(book.schema.components) if isinstance(source, str) else source.size
    yield "", offset
