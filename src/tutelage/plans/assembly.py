"""The lists that grow into a plan's `Code`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tutelage.arrays import ints
from tutelage.language.nodes import Node
from tutelage.language.values import Meaning
from tutelage.plans.forms import Form, Outline
from tutelage.plans.layout import MODES, Code
from tutelage.schema import Schema

_WIDTH = 5  # of an instruction


class Value(NamedTuple):
    """An operand, and how many values it can take if that is known."""

    operand: int
    values: int | None = None


class Binding(NamedTuple):
    """A variable with a value. Estimates depend on those that have a `variable` number."""

    cell: int
    values: int | None = None
    variable: int | None = None
    category: bool = False


class Exit(NamedTuple):
    """One way from a body towards an action: through `callee`, or directly if that is None."""

    form: Form
    callee: "Body | None"
    bindings: tuple[Binding, ...]


@dataclass(eq=False)
class Body:
    """A plan, compiled for one choice of which parameters are given and which are `wanted`."""

    number: int
    outline: Outline
    wanted: dict[str, Form]  # by parameter, the first caller's argument
    start: int = 0
    cells: int = 0
    exits: list[Exit] = field(default_factory=list)


class Assembly:
    """What all of a plan's bodies share.

    Attributes:
        pool: The place of each constant and sensor.
        sites: The word by which each site calls its plan or action.
        variables: The name of each binding that estimates depend on.
    """

    def __init__(self) -> None:
        self.bodies: list[Body] = []
        self.pool: dict[Node | float, int] = {}
        self.sites: list[Form] = []
        self.variables: list[str] = []
        self._instructions: list[int] = []
        self._lists: list[int] = []
        self._layouts: dict[tuple[Binding, ...], int] = {(): 0}
        self._site_layouts: list[int] = []
        self._bodies: dict[Outline, dict[tuple[str, ...], Body]] = {}
        self._tables: dict[int, int] = {}

    @property
    def here(self) -> int:
        return len(self._instructions) // _WIDTH

    def emit(self, opcode: int, a: int = 0, b: int = 0, c: int = 0, d: int = 0) -> int:
        """Add an instruction, and return its place."""
        self._instructions += (opcode, a, b, c, d)
        return self.here - 1

    def land(self, jump: int) -> None:
        """Make the instruction at `jump` lead to the next one emitted."""
        self._instructions[jump * _WIDTH + 1] = self.here

    def listed(self, numbers: Iterable[int]) -> int:
        start = len(self._lists)
        self._lists += numbers
        return start

    def sensor(self, source: Node | float) -> Value:
        if isinstance(source, Node) and source.is_constant:
            source = float(source.data)
        operand = -1 - self.pool.setdefault(source, len(self.pool))
        if not isinstance(source, Node):
            return Value(operand, 1)
        low, high, whole = source.bounds
        return Value(operand, int(high - low) + 1 if whole and high - low < 2**53 else None)

    def table(self, meaning: Meaning, entries: Callable[[], list[Node]]) -> int:
        """Where the operands of an array or of facts are listed. They are listed only once."""
        if id(meaning) not in self._tables:
            self._tables[id(meaning)] = self.listed([self.sensor(n).operand for n in entries()])
        return self._tables[id(meaning)]

    def site(self, name: Form, own: tuple[Binding, ...], extra: tuple[Binding, ...]) -> int:
        self.sites.append(name)
        for bindings in (own, extra):
            self._site_layouts.append(self._layouts.setdefault(bindings, len(self._layouts)))
        return len(self.sites) - 1

    def body(self, outline: Outline, wanted: dict[str, Form]) -> Body:
        """The body for such a call. A new one joins `bodies`, to be compiled later."""
        bodies, key = self._bodies.setdefault(outline, {}), tuple(wanted)
        if key not in bodies:
            if len(bodies) == MODES:
                raise outline.name.error(
                    f"passes the limit of {MODES} different sets of arguments left unbound.",
                    "Bind its arguments before calling it.",
                )
            bodies[key] = Body(len(self.bodies), outline, wanted)
            self.bodies.append(bodies[key])
        return bodies[key]

    def code(self, schema: Schema) -> Code:
        """The finished arrays, with every sensor's register yet to be filled in."""
        bindings = [
            (cell, -1 - variable if category else variable)
            for layout in self._layouts
            for cell, _, variable, category in layout
            if variable is not None
        ]
        return Code(
            ints(self._instructions, _WIDTH),
            ints(self._lists),
            np.array([0.0 if isinstance(source, Node) else source for source in self.pool], float),
            ints(-1 for _ in self.pool),
            ints(((body.start, body.cells) for body in self.bodies), 2),
            ints(self._site_layouts, 2),
            ints(accumulate(map(len, self._layouts), initial=0)),
            ints(bindings, 2),
            ints(schema.first_slots),
            ints(component.start for component in schema.components),
        )
