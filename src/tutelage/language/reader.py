"""Gives expressions their meaning, looking up and if need be defining the names in them."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from tutelage.language import (
    actions,
    facts,
    functions,
    fuzzy,
    indexing,
    limits,
    macros,
    memories,
    mistakes,
    nodes,
    syntax,
)
from tutelage.language.diagnostics import AdviceError, Span
from tutelage.language.nodes import Node
from tutelage.language.scope import Definition, NameKey, Scope, key_of
from tutelage.language.values import Array, Branch, Choice, Meaning, Value

_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_ARITHMETIC |= {"//": "floor_divide", "%": "mod", "**": "power"}
_LOGIC: dict[str, Callable[..., Node]] = {
    "and": nodes.every,
    "or": nodes.some,
    "not": nodes.negation,
}
_CONSTANTS = {"true": nodes.TRUE, "false": nodes.FALSE, "pi": nodes.constant(math.pi)}


class Reader:
    """One pass over some statements, which adds what it finds to `scope`.

    Attributes:
        pending: Declarations that have yet to be read. They may come in any order.
        uses: The names looked up by the statement being read.
        renamed: What direction macros stand for in the rule being read.
    """

    def __init__(self, scope: Scope, pending: dict[NameKey, syntax.Declaration]):
        self.scope, self.schema, self.pending = scope, scope.schema, pending
        self.inputs = indexing.Inputs(scope)
        self.uses: set[NameKey] = set()
        self.renamed: dict[str, str] = {}
        self._open: list[NameKey] = []
        self._broken: set[NameKey] = set()
        self._depth = 0
        self._memo: dict[object, tuple[Value, set[NameKey]]] = {}

    def define(self, key: NameKey) -> None:
        """Read the pending declaration of `key`. A broken one is reported only the first time."""
        if key in self._broken:
            raise AdviceError([])
        if key not in self.pending:
            return
        declaration = self.pending[key]
        outer = self.uses, self.renamed
        self.uses, self.renamed = set(), {}
        self._open.append(key)
        try:
            with self.deeper(declaration.span):
                meaning = self._declared(declaration)
            self.scope.consulted |= self.uses
            for name in declaration.names:
                synonym = key_of(declaration.kind, name.text)
                if self.pending.get(synonym) is declaration:
                    self.scope.definitions[synonym] = Definition(
                        declaration.kind, name.text, meaning, declaration.span, frozenset(self.uses)
                    )
                    del self.pending[synonym]
        except AdviceError:
            self._broken.add(key)
            raise
        finally:
            self._open.pop()
            self.uses, self.renamed = outer

    def _declared(self, declaration: syntax.Declaration) -> Meaning:
        body = declaration.body
        if declaration.kind == "let":
            value = self.value(body)
            if isinstance(value, Branch) and not self.inputs.is_absent(value):
                return value
            value = self.numeric(value, body.span)
            self.entries(value, body.span)  # each is a learner's input, so counts as work
            return value
        if declaration.kind == "action":
            return actions.declared(self, body)
        if declaration.kind in ("object", "descriptor"):
            return self.operand(body)
        if isinstance(body, syntax.Table):
            return facts.declared(self, body)
        assert isinstance(body, syntax.Vector)
        if declaration.kind == "directions":
            return macros.family(body)
        return fuzzy.ramps(self, body)

    def spelling(self, name: syntax.Name) -> str:
        return self.renamed.get(name.text.casefold(), name.text)

    def find(self, kind: str, name: syntax.Name) -> Meaning | None:
        key = key_of(kind, self.spelling(name))
        self.uses.add(key)
        if key in self._open:
            circle = [text for _, text in self._open[self._open.index(key) :]]
            raise name.span.error(
                f"`{name.text}` depends on itself: {' -> '.join([*circle, key[1]])}.",
                "Define it from the observation, or give the new value another name. "
                "For a running average, write mean(recent(x, 24)).",
            )
        self.define(key)
        definition = self.scope.definitions.get(key)
        return definition.meaning if definition else None

    def known(self, kind: str) -> list[str]:
        """The names of one kind, as they were declared."""
        names = [d.name for key, d in self.scope.definitions.items() if key[0] == kind]
        waiting = (d for key, d in self.pending.items() if key[0] == kind)
        return names + [name.text for declaration in waiting for name in declaration.names]

    def value(self, expression: syntax.Expression) -> Value:
        with self.deeper(expression.span):
            return self._value(expression)

    def deeper(self, span: Span) -> "Reader":
        """A context that counts as one level of nesting."""
        if self._depth >= limits.NESTING:
            raise mistakes.too_deep(span)
        return self

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1

    def _value(self, expression: syntax.Expression) -> Value:
        span = expression.span
        match expression:
            case syntax.Name():
                return self._named(expression)
            case syntax.Number():
                return nodes.constant(expression.value)
            case syntax.Comparison(_, operands, signs):
                pairs = zip(signs, pairwise(map(self.operand, operands)), strict=True)
                tests = [self.each(partial(nodes.compare, s), pair, span) for s, pair in pairs]
                return tests[0] if len(tests) == 1 else self.each(nodes.every, tests, span)
            case syntax.Arithmetic(_, operands, signs):
                result = self.operand(operands[0])
                for sign, operand in zip(signs, operands[1:], strict=True):
                    op = partial(nodes.apply, _ARITHMETIC[sign])
                    result = self.each(op, (result, self.operand(operand)), span)
                return result
            case syntax.Operation(_, op_name, operands) if op_name in _LOGIC:
                values = [self.numeric(self.value(e), e.span) for e in operands]
                return self.each(_LOGIC[op_name], values, span)
            case syntax.Operation(_, op_name, operands):
                function = nodes.select if op_name == "select" else partial(nodes.apply, op_name)
                return self.each(function, list(map(self.operand, operands)), span)
            case syntax.Index():
                return indexing.indexed(self, expression)
            case syntax.Remembered():
                return memories.remembered(self, expression)
            case syntax.Vector(_, items):
                return self.stack(list(map(self.operand, items)), span)
            case syntax.Call() | syntax.Fuzzy():
                return self._once(expression)
        raise span.error(
            f"{span.quoted} is text, and advice works with numbers.",
            'Quotes belong only around a key, as in obs["speed"].',
        )

    def _once(self, expression: syntax.Call | syntax.Fuzzy) -> Value:
        """These can be costly, and rules repeat them."""
        key = (expression.span.text, *self.renamed.items())
        if key not in self._memo:
            outer, self.uses = self.uses, set()
            try:
                if isinstance(expression, syntax.Call):
                    self._memo[key] = functions.call(self, expression), self.uses
                else:
                    self._memo[key] = fuzzy.condition(self, expression), self.uses
            finally:
                self.uses = outer
        value, uses = self._memo[key]
        self.uses |= uses
        return value

    def _named(self, name: syntax.Name) -> Value:
        meaning = self.find("let", name) or self.find("action", name)
        if isinstance(meaning, Value):
            return meaning
        if isinstance(meaning, Choice) and len(meaning.settings) == 1:
            return meaning.settings[0].value
        text = self.spelling(name)
        word = text.casefold()
        if meaning is not None or word == "action":
            raise name.span.error(
                f"`{text}` is about actions, and has no value before one is chosen.",
                f"For the last action taken, write previous({text}).",
            )
        if word in ("obs", "info"):
            return self.inputs.at(Branch(word))
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if word in functions.NAMES:
            raise name.span.error(
                f"`{text}` is a function.",
                f"Write {text}(...), and within a MULTIACTION put the whole call in brackets.",
            )
        if word in ("inf", "infinity"):
            raise name.span.error("Numbers in advice are finite.", "Write a large one, as in 1e9.")
        known = [*self.known("let"), *self.known("action"), "obs", "info"]
        fix = f"Declare it, as in `LET {text} = obs[0]`, or conclude `INFER {text}` in a rule."
        if key_of("descriptor", text) in self.scope.definitions:
            known, fix = [], "Put several descriptors in brackets, as in `IS (Near AND East)`."
        raise name.span.misspelt(f"There is no name `{text}`.", text, known, fix)

    def numeric(self, value: Value, span: Span) -> Node | Array:
        """`value`, which must be a number, a condition or an array."""
        return self.inputs.number_at(value, span) if isinstance(value, Branch) else value

    def operand(self, expression: syntax.Expression) -> Node | Array:
        """Something to compute with."""
        value = self.numeric(self.value(expression), expression.span)
        if isinstance(value, Node) and value.inferred:
            raise expression.span.error(
                f"{expression.span.quoted} rests on an inferred term, which has no number.",
                "Combine terms with AND, OR and NOT, and carry them a step with REMEMBER. "
                "To compute with a condition, name it with LET.",
            )
        return value

    def scalar(self, value: Value, span: Span) -> Node:
        value = self.numeric(value, span)
        if (count := 1 if isinstance(value, Node) else math.prod(value.shape)) != 1:
            raise span.error(
                f"{span.quoted} holds {count} numbers, where one is needed.",
                "Choose one with [...], or combine them with any, all, min, max, sum or mean.",
            )
        return self.entries(value, span)[0]

    def number(self, expression: syntax.Expression) -> Node:
        return self.scalar(self.operand(expression), expression.span)

    def condition(self, expression: syntax.Expression) -> Node:
        return nodes.truth(self.scalar(self.value(expression), expression.span))

    def entries(self, value: Node | Array, span: Span) -> list[Node]:
        if isinstance(value, Node):
            return [value]
        computed = math.prod(value.shape) if value.picks else 0
        self.scope.spend(value.places.size + computed * limits.COMPUTED_ENTRY, span)
        return value.entries()

    def stack(self, items: Sequence[Node | Array], span: Span) -> Array:
        shapes = {_shape(item) for item in items}
        if len(shapes) > 1:
            raise _misfit(shapes, span)
        if len(_shape(items[0])) >= limits.DIMENSIONS:
            message = f"An array may have at most {limits.DIMENSIONS} dimensions."
            raise span.error(message, "Remove some of the square brackets.")
        entries = [node for item in items for node in self.entries(item, span)]
        return Array.of(entries, (len(items), *shapes.pop()))

    def each(
        self, function: Callable[..., Node], values: Sequence[Node | Array], span: Span
    ) -> Node | Array:
        """`function` entry by entry, with NumPy's broadcasting."""
        if not any(isinstance(value, Array) for value in values):
            return function(*values)
        try:
            shape = np.broadcast_shapes(*map(_shape, values))
        except ValueError:
            raise _misfit(map(_shape, values), span) from None
        self.scope.spend(math.prod(shape) * max(limits.COMPUTED_ENTRY, len(values)), span)
        columns = []
        for value in values:
            entries = self.entries(value, span)
            if entries[0].inferred:
                raise span.error(
                    "An inferred term cannot be combined with an array.",
                    "Reduce the array to one condition with any or all.",
                )
            places = np.broadcast_to(np.arange(len(entries)).reshape(_shape(value)), shape)
            columns.append([entries[place] for place in places.ravel().tolist()])
        return Array.of(list(map(function, *columns)), shape)


def _shape(value: Node | Array) -> tuple[int, ...]:
    return value.shape if isinstance(value, Array) else ()


def _misfit(shapes: Iterable[tuple[int, ...]], span: Span) -> AdviceError:
    return span.error(
        f"Arrays of shapes {' and '.join(map(str, sorted(shapes)))} do not fit together.",
        "Slice them to the same length.",
    )
