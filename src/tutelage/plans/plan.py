"""A checked, compiled plan."""

from collections.abc import Mapping
from dataclasses import dataclass

from tutelage.arrays import ints
from tutelage.errors import TutelageError
from tutelage.language import AdviceError, Book, Diagnostic, limits
from tutelage.language.nodes import Node
from tutelage.language.scope import raise_any
from tutelage.language.values import Meaning
from tutelage.plans import layout
from tutelage.plans.assembly import Assembly
from tutelage.plans.extent import Extent, extent_of
from tutelage.plans.forms import Form, read_outlines
from tutelage.plans.layout import Code
from tutelage.plans.names import Names
from tutelage.plans.statements import BUILT_IN, Compiler

_HALTS = {
    layout.TOO_DEEP: (
        f"is called deeper than the limit of {layout.DEPTH} plans.",
        "Give the recursion a case that ends it. A plan is evaluated afresh on every step, so it "
        "need not call itself to keep going.",
    ),
    layout.TOO_LONG: (
        f"passes the limit of {layout.WORK:,} operations in one cycle.",
        "Narrow its patterns, or offer fewer options at once.",
    ),
    layout.TOO_WIDE: (
        f"has more than {layout.VARIABLES} numbers bound above it.",
        "Bind fewer, or start the names of some with `?_`.",
    ),
    layout.TOO_MANY: (
        "needs a new estimate, and there is no room for more.",
        "A category should take few values. Round it, or use `bind` for an amount.",
    ),
    layout.NO_SUCH_ACTION: (
        "computed an action that the environment does not have.",
        "Round it, or test its range first.",
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """A plan, compiled against the names of one book.

    Attributes:
        sites: The word by which each site calls its plan or action.
        actions: The words that take an action, in the plans that the top one leads to.
        variables: The name of each binding that estimates depend on.
        unused: The names of the plans that the top one never leads to.
    """

    text: str
    source: str
    extent: Extent
    sites: list[Form]
    actions: list[Form]
    variables: list[str]
    unused: list[Form]
    _code: Code
    _pool: list[Node | float]
    _meanings: Mapping[str, list[Meaning]]

    @property
    def pairs(self) -> int:
        """The state-action pairs; at least so many, unless `extent.exact`."""
        return self.extent.pairs

    @property
    def sensors(self) -> list[Node]:
        """What the circuit must compute for the plan."""
        return [source for source in self._pool if isinstance(source, Node)]

    def code(self, registers: Mapping[Node, int]) -> Code:
        """The arrays that `search` reads, for a circuit that keeps `sensors` in `registers`."""
        places = (registers[each] if isinstance(each, Node) else -1 for each in self._pool)
        return self._code._replace(registers=ints(places))

    def admit(self, book: Book) -> None:
        """Raise AdviceError unless the plan means the same beside `book`, with later advice."""
        _refuse_suggestions(book)
        names = {definition.name.casefold() for definition in book.names}
        for word, meanings in self._meanings.items():
            if meanings and word not in names:
                raise TutelageError(f"The term `{word}` must stay: {self.source} reads it.")
        for definition in book.names:
            known = self._meanings.get(definition.name.casefold())
            if known is not None and definition.meaning not in known:
                raise definition.span.error(
                    f"`{definition.name}` cannot be redefined: {self.source} reads it.",
                    "Give the new definition another name.",
                )

    def halted(self, reason: int, site: int) -> AdviceError:
        """The error for a cycle that could not be finished."""
        return self.sites[site].error(*_HALTS[reason])


def compile_plan(text: str, book: Book, source: str = "<plan>") -> Plan:
    """Raises AdviceError for mistakes in `text`, or if `book` suggests actions."""
    _refuse_suggestions(book)
    outlines = read_outlines(text, source)
    top = next(iter(outlines.values()))
    if top.parameters:
        raise top.parameters[0].error(
            "can have no value: the first plan is the top one, which nothing calls.",
            "Put the top plan first, with `()` for its parameters.",
        )
    assembly, names = Assembly(), Names(outlines, book, BUILT_IN)
    assembly.emit(layout.CALL, assembly.site(top.name, (), ()), assembly.body(top, {}).number)
    assembly.emit(layout.STOP)
    errors = _compile_bodies(assembly, names, 0)
    called, count = {body.outline for body in assembly.bodies}, len(assembly.bodies)
    unused = [outline for outline in outlines.values() if outline not in called]
    for outline in unused:
        assembly.body(outline, {})
    raise_any(errors + _compile_bodies(assembly, names, count))
    exits = (way for body in assembly.bodies[:count] for way in body.exits)
    return Plan(
        text,
        source,
        extent_of(assembly.bodies[0]),
        assembly.sites,
        list(dict.fromkeys(way.form for way in exits if not way.callee)),
        assembly.variables,
        [outline.name for outline in unused],
        assembly.code(book.schema),
        list(assembly.pool),
        names.consulted,
    )


def _compile_bodies(assembly: Assembly, names: Names, first: int) -> list[AdviceError]:
    """Compile from body `first` on, as calls add more. Return the first mistake of each."""
    errors: list[AdviceError] = []
    while first < len(assembly.bodies) and len(errors) < limits.DIAGNOSTICS:
        try:
            Compiler(assembly, names, assembly.bodies[first]).compile()
        except AdviceError as error:
            errors.append(error)
        first += 1
    return errors


def _refuse_suggestions(book: Book) -> None:
    rules = [rule for rule in book.rules if rule.is_suggestion][: limits.DIAGNOSTICS]
    fix = "Move it into the plan, or make it a NEVER rule."
    if rules:
        lines = [rule.text.partition("\n")[0] for rule in rules]
        raise AdviceError(
            Diagnostic(
                *(rule.source, max(rule.line, 1), 1, len(line), line),
                f"`{rule.label}` suggests an action, and beside a plan only the plan may do that.",
                fix,
            )
            for rule, line in zip(rules, lines, strict=True)
        )
