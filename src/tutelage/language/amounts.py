"""Amounts of continuous components, and bounds such as `torque > 1` on any component.

A bound travels in place of a setting's value, as a node `beyond` whose `data` is the sign. So
does `which`: its sign is "which", and its arguments are a condition for each value.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tutelage.language import actions, nodes, syntax
from tutelage.language.bounds import Bounds
from tutelage.language.diagnostics import Span
from tutelage.language.nodes import Node, apply, constant
from tutelage.language.values import Array, Choice, Setting
from tutelage.schema import Component, Schema

if TYPE_CHECKING:
    from tutelage.language.reader import Reader

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


def sign_of(value: Node) -> str:
    """How a setting's component compares with `edge(value)`."""
    return str(value.data) if value.op == "beyond" else "=="


def edge(value: Node) -> Node:
    return value.args[0] if value.op == "beyond" else value


def is_bound(reader: Reader, expression: syntax.Expression) -> bool:
    return _oriented(reader, expression) is not None


def bound(reader: Reader, comparison: syntax.Expression) -> Choice:
    """The values that a comparison such as `abs(torque - previous(torque)) > 0.1` is true of."""
    oriented, span = _oriented(reader, comparison), comparison.span
    assert oriented is not None
    subject, sign, limit = oriented
    inner = _inside_abs(subject)
    if inner and sign not in (">", ">="):
        raise span.error(
            f"{span.quoted} is the middle of a range, and a bound cuts off its ends.",
            "Say what lies outside, as in `NEVER abs(action) > 1`.",
        )
    target, terms = _split(inner or subject)
    named = actions.part(reader, target)
    components = [named.component] if named else range(len(reader.schema.components))

    def per_component(expression: syntax.Expression) -> list[Node]:
        entries = reader.entries(reader.operand(expression), expression.span)
        if len(entries) not in (1, len(components)):
            raise expression.span.error(
                f"{expression.span.quoted} holds {len(entries)} numbers, and {target.span.quoted} "
                f"holds {len(components)}.",
                "Give one number, or one for each component.",
            )
        return entries * (len(components) // len(entries))

    edges = [(side, per_component(limit)) for side in ((">", "<") if sign == "!=" else (sign,))]
    if inner:
        edges.append((_MIRRORED[sign], [apply("negative", node) for node in edges[0][1]]))
    for operator, term in terms:
        undo, shifts = "add" if operator == "-" else "subtract", per_component(term)
        edges = [
            (side, [apply(undo, *pair) for pair in zip(values, shifts, strict=True)])
            for side, values in edges
        ]
    slots = sum(reader.schema.components[component].size for component in components)
    reader.scope.spend(slots * len(edges), span)
    return Choice(
        tuple(
            (Setting(component, Node("beyond", [value], side)),)
            for side, values in edges
            for component, value in zip(components, values, strict=True)
        )
    )


def flagged(reader: Reader, call: syntax.Call) -> Choice:
    """The values whose entries hold in `which(conditions)`, counted from the lowest."""
    flags = reader.operand(call.arguments[0])
    if len(call.arguments) > 1 or not isinstance(flags, Array) or len(flags.shape) != 1:
        raise call.span.error(
            "`which` takes one row of conditions, with an entry for each action.",
            "Write which(queue > 10), say, or which([a, b]).",
        )
    conditions = [nodes.truth(entry) for entry in reader.entries(flags, call.span)]
    return Choice.of(None, Node("beyond", conditions, "which"))


def require_bounds(schema: Schema, choice: Choice, span: Span) -> None:
    """Refuse a NEVER of one exact amount, which would leave all its neighbours."""
    for component, value in choice.settings:
        if schema.components[component or 0].interval and sign_of(value) == "==":
            place = f"action[{component or 0}]"
            raise span.error(
                f"{place} is continuous, so forbidding one exact amount would change nothing.",
                f"Bound it, as in `NEVER {place} > 0.5` or `NEVER abs({place}) > 0.5`.",
            )


def spelt_out(space: Component, mood: str, value: Node) -> Iterator[tuple[Node, Node]]:
    """What to conclude of a setting's `value`: pairs of a further condition and a value.

    NEVER keeps a bound on an amount exact. Any other bound speaks of each slot that it covers.
    """
    sign = sign_of(value)
    if sign == "==" or (space.interval and mood == "never"):
        yield nodes.TRUE, value
        return
    if sign == "which":
        for number, condition in enumerate(value.args, space.start):
            yield condition, constant(number)
        return
    for index in range(space.size):
        level = reach = space.level(index)
        if space.interval and mood == "do_not":  # any of the slot's amounts is enough
            reach = space.interval.clip(level + space.spacing / (2 if ">" in sign else -2))
        if (covered := nodes.compare(sign, constant(reach), edge(value))) != nodes.FALSE:
            yield covered, constant(level)


def place(space: Component, value: Node) -> Node:
    """What `actions.last` reads after `value` was taken: for an amount, its slot's number."""
    if space.interval is None:
        return value
    steps = apply(
        "divide", apply("subtract", value, constant(space.level(0))), constant(space.spacing)
    )
    nearest = apply("floor", apply("add", steps, constant(0.5)))
    return apply("min", apply("max", nearest, nodes.FALSE), constant(space.size - 1))


def last_amount(space: Component, component: int) -> Node:
    """The amount on the previous step. As an episode starts it is 0, or the nearest to that."""
    assert space.interval is not None
    low, high = space.interval.low, space.interval.high
    amount = Node("amount", (), component, Bounds(low, high), space.interval.single)
    if low <= 0 <= high:
        return amount
    return apply("max", amount, constant(low)) if low > 0 else apply("min", amount, constant(high))


def _oriented(
    reader: Reader, expression: syntax.Expression
) -> tuple[syntax.Expression, str, syntax.Expression] | None:
    """A bound's side that mentions the action, its sign as seen from there, and its other side."""
    match expression:
        case syntax.Comparison(_, [left, right], [sign]) if sign in _MIRRORED:
            for subject, seen, limit in ((left, sign, right), (right, _MIRRORED[sign], left)):
                target, _ = _split(_inside_abs(subject) or subject)
                if isinstance(target, syntax.Name) and reader.find("let", target):
                    continue
                if actions.is_whole_action(reader, target) or actions.part(reader, target):
                    return subject, seen, limit
    return None


def _inside_abs(expression: syntax.Expression) -> syntax.Expression | None:
    match expression:
        case syntax.Call(_, function, [argument]) if function.text.casefold() == "abs":
            return argument
    return None


def _split(
    expression: syntax.Expression,
) -> tuple[syntax.Expression, list[tuple[str, syntax.Expression]]]:
    """The first term of a sum, and the others with their signs."""
    if isinstance(expression, syntax.Arithmetic) and expression.signs[0] in "+-":
        first, *others = expression.operands
        return first, list(zip(expression.signs, others, strict=True))
    return expression, []
