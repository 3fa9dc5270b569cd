"""The cells and variables of the body that is being compiled."""

from collections.abc import Callable, Iterable
from functools import partial

from tutelage.language.diagnostics import AdviceError
from tutelage.plans import layout
from tutelage.plans.assembly import Assembly, Binding, Body, Exit, Value
from tutelage.plans.forms import Form

ANYTHING = "?_"

Scope = dict[str, Binding]  # replaced and never changed, so that a branch can go back to it
Step = Callable[[], object]  # emits some code


class Frame:
    """Every binding gets a new cell, so backtracking has nothing to undo.

    Attributes:
        scope: The variables that are bound wherever the next instruction is reached.
    """

    def __init__(self, assembly: Assembly, body: Body):
        self.assembly, self.body = assembly, body
        parameters = [parameter.word for parameter in body.outline.parameters]
        body.start, body.cells = assembly.here, len(parameters)
        self.scope: Scope = {
            name: Binding(cell) for cell, name in enumerate(parameters) if name not in body.wanted
        }
        self._shared: tuple[Binding, ...] | None = None  # within a choice, by all its options

    def cell(self) -> int:
        self.body.cells += 1
        return self.body.cells - 1

    def write(self, opcode: int, b: int = 0, c: int = 0, d: int = 0) -> int:
        """Emit an instruction that writes a new cell, and return that cell."""
        cell = self.cell()
        self.assembly.emit(opcode, cell, b, c, d)
        return cell

    def bind(self, name: Form, value: Value, category: bool = False) -> None:
        """Call a cell `name` from here on."""
        if name.word == ANYTHING:
            return
        self.scope = {**self.scope, name.word: self.binding(name, value, category)}
        if len(self.scope) > layout.VARIABLES:
            raise name.error(
                f"passes the limit of {layout.VARIABLES} variables.", "Bind fewer in this plan."
            )

    def binding(self, name: Form, value: Value, category: bool = False) -> Binding:
        if name.word.startswith(ANYTHING) and not category:
            return Binding(*value)
        self.assembly.variables.append(name.span.text)
        return Binding(*value, len(self.assembly.variables) - 1, category)

    def read(self, name: Form) -> Value:
        if name.word not in self.scope:
            raise self._unbound(name)
        return Value(*self.scope[name.word][:2])

    def _unbound(self, name: Form) -> AdviceError:
        fix = "Bind it first, with `bind` or a pattern, or take it as a parameter."
        if argument := self.body.wanted.get(name.word):
            plan = self.body.outline.name.span.quoted
            return argument.error(f"has no value here, and {plan} does not bind it.", fix)
        message = f"{name.span.quoted} has no value here."
        return name.span.misspelt(message, name.word, self.scope, fix)

    def site(self, head: Form, callee: Body | None, computed: Iterable[Binding] = ()) -> int:
        """A call or an action here, whose `computed` arguments count as bound."""
        visible = self._visible()
        own = visible if self._shared is None else self._shared
        extra = (*(binding for binding in visible if binding not in own), *computed)
        self.body.exits.append(Exit(head, callee, own + extra))
        return self.assembly.site(head, own, extra)

    def _visible(self) -> tuple[Binding, ...]:
        return tuple(binding for binding in self.scope.values() if binding.variable is not None)

    def choose(self, options: Iterable[Step]) -> None:
        """Run every one of `options`. That is an Action if any of them is, and otherwise False."""
        outer = self._shared
        self._shared = self._visible() if outer is None else outer
        size = self.write(layout.OPEN)
        for option in options:
            self.option(option)
        self.assembly.emit(layout.CLOSE, size)
        self._shared = outer

    def option(self, step: Step) -> None:
        """Run `step`, keep any Action that it comes to, and go on whatever its result."""
        scope, start = self.scope, self.assembly.emit(layout.OPTION)
        step()
        self.assembly.emit(layout.NEXT)
        self.assembly.land(start)
        self.scope = scope

    def branch(self, branches: list[Step]) -> None:
        """Try `branches` in turn. The variables that all of them bind stay bound afterwards."""
        assembly, before, ends = self.assembly, self.scope, []
        for branch in branches:
            start = assembly.emit(layout.TRY) if branch is not branches[-1] else None
            self.scope = before
            branch()
            ends.append((assembly.emit(layout.JUMP), self.scope))
            if start is not None:
                assembly.land(start)
        merged = {
            name: binding._replace(cell=self.cell(), values=None)
            for name, binding in self.scope.items()
            if name not in before and all(name in scope for _, scope in ends)
        }
        jumps = []
        for jump, scope in ends:
            if merged:
                assembly.land(jump)
                for name, binding in merged.items():
                    assembly.emit(layout.MOVE, binding.cell, scope[name].cell)
            jumps.append(assembly.emit(layout.JUMP) if merged else jump)
        for jump in jumps:
            assembly.land(jump)
        self.scope = before | merged

    def decide(self, test: Step, yes: Step, no: Step | None) -> None:
        """`yes` after the first way in which `test` is True, or else `no`, or False."""
        mark = self.write(layout.MARK)
        commit = partial(self.assembly.emit, layout.CUT, mark)
        self.branch([lambda: (test(), commit(), yes()), *([no] if no else [])])
