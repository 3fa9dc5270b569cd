"""The functions that advice can call."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from tutelage.language import actions, indexing, limits, memories, nodes, syntax
from tutelage.language.bounds import Bounds
from tutelage.language.diagnostics import listing
from tutelage.language.nodes import Node, apply
from tutelage.language.values import Array, Choice, Part

if TYPE_CHECKING:
    from tutelage.language.reader import Reader


def _mean(*args: Node) -> Node:
    return apply("divide", apply("sum", *args), nodes.constant(len(args)))


def _clip(value: Node, low: Node, high: Node) -> Node:
    return apply("min", apply("max", value, low), high)


_UNARY = ("abs", "sqrt", "sin", "cos", "exp", "log", "floor", "round", "sign")
_ENTRYWISE: dict[str, tuple[int, Callable[..., Node]]] = {
    **{name: (1, partial(apply, name)) for name in _UNARY},
    "atan2": (2, partial(apply, "arctan2")),
    "clip": (3, _clip),
}
# Given one array these reduce it, and given several arguments they work across those.
_REDUCING: dict[str, Callable[..., Node]] = {
    **{name: partial(apply, name) for name in ("min", "max", "sum", "argmin", "argmax")},
    "mean": _mean,
    "any": nodes.some,
    "all": nodes.every,
}
_OTHERS = {"len": 1, "which": 1, "previous": 1, "recent": 2, "steps_since": 1, "remembered": 1}
NAMES = (*_REDUCING, *_ENTRYWISE, *_OTHERS)
_BORROWED = {
    "count": "Write sum(...), which counts the entries of a condition that hold.",
    "where": "Write `a IF condition ELSE b`, which works entry by entry.",
    "average": "Write mean(...). For an average over time, write mean(recent(x, 24)).",
}


def call(reader: Reader, call: syntax.Call) -> Node | Array:
    name, span = call.function.text.casefold(), call.span
    if name in _BORROWED:
        raise call.function.span.error(f"There is no function `{name}`.", _BORROWED[name])
    if name not in NAMES:
        fix = f"The functions are {listing(NAMES, len(NAMES))}. Indices take square brackets."
        known = () if name in ("obs", "info") or reader.find("let", call.function) else NAMES
        raise call.function.span.misspelt(f"There is no function `{name}`.", name, known, fix)
    if name == "which":
        raise span.error(
            "`which` gives several actions, and not a value.",
            "Write it after THEN, DO_NOT or NEVER. For a number, use argmax, sum or any.",
        )
    if name in ("previous", "recent") and len(call.arguments) == 2:
        return _look_back(reader, call)
    wanted = _ENTRYWISE[name][0] if name in _ENTRYWISE else _OTHERS.get(name, 1)
    if name not in _REDUCING and len(call.arguments) != wanted:
        raise span.error(
            f"`{name}` takes {wanted} argument{'s' * (wanted > 1)}, not {len(call.arguments)}.",
            "Say how many steps, as in recent(x, 24)."
            if name == "recent"
            else "A comma separates arguments, so write a fraction with a point, as in 0.5.",
        )
    if name == "previous":
        return _previous(reader, call.arguments[0])
    if name == "remembered":
        return memories.is_held(reader, call.arguments[0])
    if name == "steps_since":
        return _steps_since(reader, call.arguments[0])

    values = list(map(reader.operand, call.arguments))
    if name == "len":
        return nodes.constant(values[0].shape[0] if isinstance(values[0], Array) else 1)
    if name in _ENTRYWISE:
        return reader.each(_ENTRYWISE[name][1], values, span)
    if len(values) == 1:
        return _REDUCING[name](*reader.entries(values[0], span))
    return reader.each(_REDUCING[name], values, span)


def _look_back(reader: Reader, call: syntax.Call) -> Node | Array:
    """`previous(x, n)`, which is `x` n steps ago, or `recent(x, n)`, its last n values."""
    subject, count = call.arguments
    steps = indexing.whole_constant(reader, count, "The number of steps")
    if not 1 <= steps <= limits.PAST:
        raise count.span.error(
            f"The number of steps must be from 1 to {limits.PAST:,}.",
            "For a longer memory, use REMEMBER or compute the name in Python.",
        )
    is_window = call.function.text.casefold() == "recent"
    values = [reader.operand(subject) if is_window else _previous(reader, subject)]
    for _ in range(steps - 1):
        reader.scope.spend(limits.COMPUTED_ENTRY, call.span)
        values.append(reader.each(partial(apply, "previous"), values[-1:], call.span))
    return reader.stack(values[::-1], call.span) if is_window else values[-1]


def _previous(reader: Reader, argument: syntax.Expression) -> Node | Array:
    count = len(reader.schema.components)
    if count > 1 and actions.is_whole_action(reader, argument):
        return Array.of([actions.last(reader.schema, part) for part in range(count)], (count,))
    is_value = isinstance(argument, syntax.Name) and reader.find("let", argument)
    if is_value or not actions.is_action(reader, argument):
        return reader.each(partial(apply, "previous"), [reader.operand(argument)], argument.span)
    if isinstance(part := actions.part(reader, argument), Part):
        return actions.last(reader.schema, part.component)
    return actions.was_taken(reader.schema, actions.chosen(reader, argument))


def _steps_since(reader: Reader, argument: syntax.Expression) -> Node:
    bounds = Bounds(0.0, nodes.LONG_AGO, True)
    if not actions.is_action(reader, argument) and not isinstance(argument, syntax.Vector):
        node = reader.number(argument)
        if not node.is_constant:
            return Node("since", [nodes.truth(node)], 0, bounds)
    choice, schema = actions.chosen(reader, argument), reader.schema
    waits = []
    for settings in choice.alternatives:
        if len(settings) == 1 and settings[0].value.is_constant:
            waits.append(Node("waited", (), actions.slot(schema, settings[0]), bounds))
        else:
            waits.append(Node("since", [actions.was_taken(schema, Choice((settings,)))], 1, bounds))
    return apply("min", *waits)
