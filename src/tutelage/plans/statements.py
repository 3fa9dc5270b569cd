"""Compiles a plan's fields and statements.

A statement's code goes on to the next instruction if it is True, fails if it is False, and leaves
by NEXT if it is an Action.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

from tutelage.language.nodes import Node
from tutelage.language.values import Array, Choice, Facts
from tutelage.plans import layout
from tutelage.plans.assembly import Assembly, Binding, Body, Value
from tutelage.plans.forms import Form, Outline
from tutelage.plans.frame import Frame
from tutelage.plans.names import Names
from tutelage.plans.values import FUNCTIONS, arguments_of, require_same, sensed, value

_STATEMENT = "Write one as in `(Left)`, `(> (speed) 3)` or `(bind ?x (speed))`."


class Compiler(Frame):
    """Compiles one body."""

    def __init__(self, assembly: Assembly, names: Names, body: Body):
        super().__init__(assembly, body)
        self.names = names
        self._fail = partial(assembly.emit, layout.FAIL)

    def compile(self) -> None:
        outline = self.body.outline
        self._objective(outline)
        self._all(outline.requires, testing=True)
        self.choose(partial(self.statement, form, False) for form in outline.means)

    def _objective(self, outline: Outline) -> None:
        """A plan that binds its caller's variables can be True again. Any other is True once."""
        assembly, scope, wanted = self.assembly, self.scope, self.body.wanted
        if not outline.objective and not wanted:
            return
        yes, no = (assembly.sensor(number).operand for number in (1.0, 0.0))
        note = self.write(layout.MOVE, yes) if wanted else self.write(layout.MARK)
        start = assembly.emit(layout.TRY)
        self._all(outline.objective, testing=False)
        for cell, parameter in enumerate(outline.parameters):
            if parameter.word in wanted:
                assembly.emit(layout.MOVE, cell, self.read(parameter).operand)
        assembly.emit(layout.MOVE if wanted else layout.CUT, note, no)
        assembly.emit(layout.RETURN)
        assembly.land(start)
        if wanted:
            assembly.emit(layout.TEST, note)  # an objective that has been True is not pursued
        self.scope = scope

    def head(self, form: Form) -> str:
        if not form.items:
            raise form.error("is not a statement.", _STATEMENT)
        if not form.items[0].word or form.items[0].is_variable:
            raise form.items[0].error("cannot start a statement.", _STATEMENT)
        return form.items[0].word

    def is_keyword(self, form: Form) -> bool:
        return self.head(form) in _KEYWORDS and not self.names.claims(form)

    def is_function(self, form: Form) -> bool:
        return self.head(form) in FUNCTIONS and not self.names.claims(form)

    def statement(self, form: Form, testing: bool) -> None:
        """While `testing`, a LET wins over an ACTION of the same name."""
        if form.is_variable or self.is_function(form):
            self.assembly.emit(layout.TEST, value(self, form).operand)
        elif self.is_keyword(form):
            _KEYWORDS[self.head(form)](self, form, testing)
        else:
            callee = self.names.find(form, self.body.outline, testing)
            if isinstance(callee, Node | Array):
                self.assembly.emit(layout.TEST, sensed(self, form, callee).operand)
            elif isinstance(callee, Choice):
                self._named_action(form, callee)
            else:
                self.relate(form, callee)

    def relate(self, form: Form, callee: Outline | Facts, result: int | None = None) -> None:
        """Call a plan or match facts. The cell `result` stands for a last argument left out."""
        head, assembly = form.items[0], self.assembly
        if isinstance(callee, Facts):
            usage = ["?_"] * len(callee.rows[0])
        else:
            usage = [parameter.span.text for parameter in callee.parameters]
        if isinstance(callee, Facts) and len(form.items) == len(usage) and result is None:
            result = self.cell()
        count = len(usage) - (result is not None and bool(usage))
        forms = arguments_of(form, count, count, f"({' '.join([head.span.text, *usage])})")
        given, computed = self._arguments(forms, isinstance(callee, Outline))
        arguments = [
            (layout.WANTED, self.cell()) if g is None else (layout.GIVEN, g) for g in given
        ]
        arguments += [] if result is None else [(layout.WANTED, result)]
        listed = assembly.listed(number for argument in arguments for number in argument)
        if isinstance(callee, Facts):
            table = assembly.table(callee, partial(_cells, callee))
            assembly.emit(layout.MATCH, listed, table, len(callee.rows), len(usage))
        else:
            places = zip(callee.parameters, [*forms, form], arguments, strict=False)
            wanted = {p.word: f for p, f, (mode, _) in places if mode == layout.WANTED}
            body = assembly.body(callee, wanted)
            site = self.site(head, body, computed)
            assembly.emit(layout.CALL, site, body.number, listed, len(usage))
        for argument, (mode, cell) in zip(forms, arguments, strict=False):
            if mode == layout.WANTED:
                self._unify(argument, Value(cell))

    def _arguments(
        self, forms: Sequence[Form], passed: bool, unbound: bool = True
    ) -> tuple[list[int | None], list[Binding]]:
        """Each one's operand, or None for a new variable; and the bindings of those computed."""
        operands: list[int | None] = []
        computed, scope = [], self.scope
        for form in forms:
            if unbound and form.is_variable and form.word not in scope:
                operands.append(None)
            elif form.word or not passed:
                operands.append(value(self, form).operand)
            else:
                cell = self.write(layout.MOVE, value(self, form).operand)
                operands.append(cell)
                computed.append(self.binding(form, Value(cell)))
        return operands, computed

    def _unify(self, name: Form, found: Value, category: bool = False) -> None:
        if name.word in self.scope:
            require_same(self, self.read(name).operand, found.operand)
            if category:
                self.bind(name, self.read(name), category)
        else:
            self.bind(name, found, category)

    def _named_action(self, form: Form, choice: Choice) -> None:
        head, count = form.items[0], len(self.names.schema.components)
        computed = self._arguments(form.items[1:], passed=True, unbound=False)[1]

        def take(index: int) -> None:
            values = dict(choice.alternatives[index])
            if None in values or len(values) < count:
                raise head.error(
                    f"does not set all {count} components of the action.",
                    f"Declare an ACTION that does, or write `(action{' 0' * count})`.",
                )
            operands = [self.assembly.sensor(values[each]).operand for each in range(count)]
            site = self.site(head, None, computed)
            self.assembly.emit(layout.ACT, site, self.assembly.listed(operands))

        if len(choice.alternatives) == 1:
            take(0)
        else:
            self.choose(partial(take, index) for index in range(len(choice.alternatives)))

    def _action(self, form: Form, testing: bool) -> None:
        spaces = self.names.schema.components
        forms = arguments_of(form, len(spaces), len(spaces), f"(action{' 0' * len(spaces)})")
        operands = [value(self, each).operand for each in forms]
        for each, space in zip(forms, spaces, strict=True):
            numbers = range(space.start, space.start + space.size)
            if each.word and not each.is_variable and float(each.word) not in numbers:
                fix = f"Use a whole number from {numbers[0]} to {numbers[-1]}."
                raise each.error("is not an action.", fix)
        site = self.site(form.items[0], None)
        self.assembly.emit(layout.ACT, site, self.assembly.listed(operands))

    def _bind(self, form: Form, testing: bool) -> None:
        category = form.items[0].word == "category"
        example = f"({form.items[0].word} ?x (speed))"
        name, *source = arguments_of(form, 1 if category else 2, 2, example)
        if not name.is_variable:
            raise name.error("is not a variable.", f"Write it as in `{example}`.")
        found = value(self, source[0]) if source else self.read(name)
        self._unify(name, Value(self.write(layout.MOVE, found.operand), found.values), category)

    def _chance(self, form: Form, testing: bool) -> None:
        (odds,) = arguments_of(form, 1, 1, "(chance 0.5)")
        self.assembly.emit(layout.CHANCE, value(self, odds).operand)
        if odds.word and not odds.is_variable and not 0 <= float(odds.word) <= 1:
            raise odds.error("is not a probability.", "Use a number from 0 to 1.")

    def _all(self, forms: Sequence[Form], testing: bool) -> None:
        for form in forms:
            self.statement(form, testing)

    def _and(self, form: Form, testing: bool) -> None:
        self._all(arguments_of(form, 1, math.inf), testing)

    def _or(self, form: Form, testing: bool) -> None:
        forms = arguments_of(form, 1, math.inf)
        self.branch([partial(self.statement, each, testing) for each in forms])

    def _not(self, form: Form, testing: bool) -> None:
        (inner,) = arguments_of(form, 1, 1, "(*not* (low-fuel))")
        self.decide(partial(self.statement, inner, testing), self._fail, lambda: None)

    def _if(self, form: Form, testing: bool) -> None:
        test, yes, *no = arguments_of(form, 2, 3, "(if (low-fuel) (refuel) (drive))")
        self.decide(
            partial(self.statement, test, True),
            partial(self.statement, yes, testing),
            partial(self.statement, no[0], testing) if no else None,
        )

    def _each(self, form: Form, testing: bool) -> None:
        *tests, last = arguments_of(form, 2, math.inf, "(each (job ?j ?due) (action ?j))")

        def for_every_way() -> None:
            self._all(tests, testing=True)
            self.option(partial(self.statement, last, False))
            self._fail()

        self.choose([for_every_way])

    def _constant(self, form: Form, testing: bool) -> None:
        arguments_of(form, 0, 0)
        if form.items[0].word == "false":
            self._fail()


def _cells(facts: Facts) -> list[Node]:
    """Row by row: whether it is present, then its numbers."""
    rows = zip(facts.present, facts.rows, strict=True)
    return [node for present, row in rows for node in (present, *row)]


_KEYWORDS: dict[str, Callable[[Compiler, Form, bool], None]] = {
    "bind": Compiler._bind,
    "category": Compiler._bind,
    "chance": Compiler._chance,
    "action": Compiler._action,
    "*not*": Compiler._not,
    "not": Compiler._not,
    "and": Compiler._and,
    "or": Compiler._or,
    "if": Compiler._if,
    "each": Compiler._each,
    "true": Compiler._constant,
    "false": Compiler._constant,
}
BUILT_IN = [*_KEYWORDS, *FUNCTIONS]
