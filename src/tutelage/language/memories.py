"""Values that are remembered within an episode, until a condition holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tutelage.language import nodes, syntax
from tutelage.language.bounds import Bounds
from tutelage.language.nodes import Node
from tutelage.language.values import Array

if TYPE_CHECKING:
    from tutelage.language.reader import Reader


def remembered(reader: Reader, memory: syntax.Remembered) -> Node | Array:
    """Each entry as it was when last taken, or 0 while nothing is held."""
    value, when = reader.operand(memory.value), reader.number(memory.when)
    until = reader.number(memory.until) if memory.until else nodes.FALSE
    holding = nodes.truth(_latch(nodes.negation(until), nodes.some(when, until)))
    return reader.each(
        lambda entry: nodes.select(holding, _latch(entry, when), nodes.FALSE), [value], memory.span
    )


def is_held(reader: Reader, name: syntax.Expression) -> Node:
    """What `remembered(name)` means."""
    node = reader.entries(reader.operand(name), name.span)[0]
    if node.op != "pick" or node.args[-1].op != "latch":
        raise name.span.error(
            f"{name.span.quoted} is not a remembered value.",
            "Declare one, as in `REMEMBER home = position WHEN condition`.",
        )
    return node.args[0]


def _latch(value: Node, when: Node) -> Node:
    low, high, whole = value.bounds
    return Node("latch", [value, nodes.truth(when)], None, Bounds(min(low, 0), max(high, 0), whole))
