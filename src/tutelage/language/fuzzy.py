"""Fuzzy conditions. Each becomes a weighted sum against a threshold, as in RATLE's Section 3."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any

from tutelage.language import nodes, syntax
from tutelage.language.diagnostics import listing
from tutelage.language.nodes import Node, apply, constant
from tutelage.language.values import Array, Ramps

if TYPE_CHECKING:
    from tutelage.language.reader import Reader

# A margin runs from -4 to 4 along a ramp, so its logistic runs from 0.02 to 0.98.
_RISE = 8.0
_EXAMPLES = {"quantifier": "0 TO 3", "fuzzy": "0 TO 3", "object": "obs[0:4]"}
_EXAMPLES["descriptor"] = "[1, 1, 0, 0]"


def ramps(reader: Reader, body: syntax.Vector) -> Ramps:
    """What `a TO b AND c TO d` means."""
    ends = [reader.number(item) for item in body.items]
    sides = list(zip(ends[::2], ends[1::2], strict=True))
    if not all(a.is_constant and b.is_constant and abs(a.data - b.data) > 1e-300 for a, b in sides):
        raise body.span.error(
            "TO needs two different numbers that do not depend on the state.",
            "Give the value at which the term is clearly false, then TO, then clearly true.",
        )
    return Ramps(tuple((a.data, b.data) for a, b in sides))


def condition(reader: Reader, fuzzy: syntax.Fuzzy) -> Node:
    if fuzzy.quantifier is None:
        return _membership(reader, fuzzy.subject, reader.number(fuzzy.subject), fuzzy.descriptor)
    assert isinstance(fuzzy.subject, syntax.Name)
    quantifier = _declared(reader, "quantifier", fuzzy.quantifier)
    amounts = _declared(reader, "object", fuzzy.subject)
    counted = reader.each(_times, [amounts, _weights(reader, fuzzy.descriptor)], fuzzy.span)
    terms = [node for node in reader.entries(counted, fuzzy.span) if node != nodes.FALSE]
    return _along(quantifier, apply("sum", *terms) if terms else nodes.FALSE)


def _along(fuzzy_set: Ramps, value: Node) -> Node:
    sides = []
    for false, true in fuzzy_set.sides:
        slope = constant(_RISE / (true - false))
        middle = apply("multiply", constant(false / 2 + true / 2), slope)
        sides.append(Node("fuzzy", [apply("multiply", value, slope), middle]))
    return nodes.every(*sides)


def _membership(
    reader: Reader, subject: syntax.Expression, value: Node, descriptor: syntax.Expression
) -> Node:
    """`speed IS High`. A set declared for this very subject wins over a general one."""
    if isinstance(descriptor, syntax.Operation):
        with reader.deeper(descriptor.span):
            parts = [_membership(reader, subject, value, e) for e in descriptor.operands]
        if descriptor.op == "not":
            return nodes.negation(parts[0])
        return nodes.every(*parts) if descriptor.op == "and" else nodes.some(*parts)
    assert isinstance(descriptor, syntax.Name)
    if isinstance(subject, syntax.Name):
        text = f"{reader.spelling(subject)} IS {reader.spelling(descriptor)}"
        if isinstance(own := reader.find("fuzzy", syntax.Name(descriptor.span, text)), Ramps):
            return _along(own, value)
    return _along(_declared(reader, "fuzzy", descriptor), value)


def _weights(reader: Reader, descriptor: syntax.Expression) -> Node | Array:
    """How much each of an object's entries counts."""
    if isinstance(descriptor, syntax.Name):
        weights: Node | Array = _declared(reader, "descriptor", descriptor)
        return weights
    assert isinstance(descriptor, syntax.Operation)
    with reader.deeper(descriptor.span):
        parts = [_weights(reader, operand) for operand in descriptor.operands]
    return reader.each(_CONNECTIVES[descriptor.op], parts, descriptor.span)


def _times(a: Node, b: Node) -> Node:
    if nodes.FALSE in (a, b):
        return nodes.FALSE
    return a if b == nodes.TRUE else b if a == nodes.TRUE else apply("multiply", a, b)


def _complement(weight: Node) -> Node:
    return apply("max", nodes.FALSE, apply("subtract", nodes.TRUE, weight))


_CONNECTIVES: dict[str, Callable[..., Node]] = {
    "and": lambda *weights: reduce(_times, weights),
    "or": lambda *weights: apply("max", *weights),
    "not": _complement,
}


def _declared(reader: Reader, kind: str, name: syntax.Name) -> Any:
    if meaning := reader.find(kind, name):
        return meaning
    text, known = reader.spelling(name), reader.known(kind)
    noun = "fuzzy set" if kind == "fuzzy" else kind
    fix = f"Declare it, as in `{kind.upper()} {text} = {_EXAMPLES[kind]}`."
    fix += f" The {noun}s so far: {listing(known)}." if known else ""
    general = [other for other in known if " " not in other]
    raise name.span.misspelt(f"There is no {noun} `{text}`.", text, general, fix)
