"""Compiles the forms that stand for numbers."""

from __future__ import annotations

import math
import re
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from tutelage.circuit import opcodes
from tutelage.language.nodes import Node
from tutelage.language.values import Array, Choice, Facts
from tutelage.plans import layout
from tutelage.plans.assembly import Value
from tutelage.plans.forms import Form
from tutelage.plans.layout import LESS, MORE, SAME

if TYPE_CHECKING:
    from tutelage.plans.statements import Compiler

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)(e[-+]?\d+)?")
_ORDERS = {"<": LESS, "<=": LESS + SAME, ">": MORE, ">=": MORE + SAME, "=": SAME, "!=": LESS + MORE}
_ORDERS |= {"≤": LESS + SAME, "≥": MORE + SAME, "==": SAME, "≠": LESS + MORE, "/=": LESS + MORE}
# Each operation's opcode, and the fewest and most numbers that it takes.
_OPERATIONS: dict[str, tuple[int, int, float]] = {
    "+": (opcodes.ADD, 2, math.inf),
    "-": (opcodes.SUBTRACT, 1, math.inf),
    "*": (opcodes.MULTIPLY, 2, math.inf),
    "/": (opcodes.DIVIDE, 2, math.inf),
    "min": (opcodes.MIN, 2, math.inf),
    "max": (opcodes.MAX, 2, math.inf),
    "//": (opcodes.FLOOR_DIVIDE, 2, 2),
    "%": (opcodes.MOD, 2, 2),
    "**": (opcodes.POWER, 2, 2),
    "atan2": (opcodes.ARCTAN2, 2, 2),
    **{
        name: (getattr(opcodes, name.upper()), 1, 1)
        for name in ("abs", "sqrt", "sin", "cos", "exp", "log", "floor", "round", "sign")
    },
}
FUNCTIONS = (*_ORDERS, *_OPERATIONS)


def arguments_of(form: Form, fewest: int, most: float, example: str = "") -> list[Form]:
    head, *arguments = form.items
    if not fewest <= len(arguments) <= most:
        allowed = f"{fewest} or more" if most == math.inf else f"{fewest} or {most}"
        allowed = str(fewest) if fewest == most else allowed
        raise head.error(
            f"takes {allowed} argument{'s' * (allowed != '1')}, and is given {len(arguments)}.",
            f"Write it as in `{example}`." if example else "Check its arguments and brackets.",
        )
    return arguments


def value(compiler: Compiler, form: Form) -> Value:
    """Emit what computes `form`, and fails if it is missing. A bare sensor may still be NaN."""
    if form.word:
        return compiler.read(form) if form.is_variable else _number(compiler, form)
    word = compiler.head(form)
    if word == "if" and compiler.is_keyword(form):
        test, yes, no = arguments_of(form, 3, 3, "(if (> ?x 0) ?x 0)")
        return _either(compiler, test, yes, no)
    if compiler.is_keyword(form):
        return _either(compiler, form, 1.0, 0.0)
    if compiler.is_function(form):
        return (_comparison if word in _ORDERS else _operation)(compiler, form)
    callee = compiler.names.find(form, compiler.body.outline, testing=True)
    if isinstance(callee, Node | Array):
        return sensed(compiler, form, callee)
    if isinstance(callee, Choice):
        raise form.error("is an action, where a value is needed.", "Put actions in :means.")
    if len(form.items) - 1 == (
        len(callee.rows[0] if isinstance(callee, Facts) else callee.parameters)
    ):
        return _either(compiler, form, 1.0, 0.0)
    result = compiler.cell()
    compiler.relate(form, callee, result)
    return Value(result)


def sensed(compiler: Compiler, form: Form, meaning: Node | Array) -> Value:
    """A LET, or one entry of it."""
    assembly, name = compiler.assembly, form.items[0].span.text
    if isinstance(meaning, Node):
        arguments_of(form, 0, 0, f"({name})")
        return assembly.sensor(meaning)
    shape = meaning.shape
    indices = arguments_of(form, len(shape), len(shape), f"({name}{' 0' * len(shape)})")
    place = assembly.sensor(0.0).operand
    for index, size in zip(indices, shape, strict=True):
        if _NUMBER.fullmatch(index.word) and float(index.word) not in range(-size, size):
            raise index.error(f"is no index of `{name}`.", f"Use one from 0 to {size - 1}.")
        length = assembly.sensor(float(size)).operand
        at = compiler.write(
            layout.COMPUTE, value(compiler, index).operand, length, opcodes.POSITION
        )
        place = compiler.write(layout.COMPUTE, place, length, opcodes.MULTIPLY)
        place = compiler.write(layout.COMPUTE, place, at, opcodes.ADD)
    return Value(compiler.write(layout.LOAD, assembly.table(meaning, meaning.entries), place))


def require_same(compiler: Compiler, left: int, right: int) -> None:
    compiler.assembly.emit(layout.TEST, compiler.write(layout.COMPARE, left, right, SAME))


def _number(compiler: Compiler, form: Form) -> Value:
    if not _NUMBER.fullmatch(form.word):
        text = form.span.text
        fix = f"Write `({text})` for a declared name, or `?{text}` for a variable."
        if form.word in FUNCTIONS:
            fix = f"Put it first in its brackets, as in `({text} ?x 1)`."
        raise form.error("is not a number or a variable.", fix)
    if math.isinf(number := float(form.word)):
        raise form.error("is too large.", "Keep numbers below 1e308.")
    return compiler.assembly.sensor(number + 0.0)


def _either(compiler: Compiler, test: Form, yes: Form | float, no: Form | float) -> Value:
    scope, result, counts = compiler.scope, compiler.cell(), []

    def put(form: Form | float) -> None:
        found = value(compiler, form) if isinstance(form, Form) else compiler.assembly.sensor(form)
        compiler.assembly.emit(layout.MOVE, result, found.operand)
        counts.append(found.values or 0)

    compiler.decide(partial(compiler.statement, test, True), partial(put, yes), partial(put, no))
    compiler.scope = scope
    return Value(result, sum(counts) if all(counts) else None)


def _comparison(compiler: Compiler, form: Form) -> Value:
    word = form.items[0].word
    arguments = arguments_of(form, 2, math.inf, f"({word} ?x 0)")
    operands = [value(compiler, argument).operand for argument in arguments]
    result, *others = [
        compiler.write(layout.COMPARE, *p, _ORDERS[word]) for p in pairwise(operands)
    ]
    for other in others:
        result = compiler.write(layout.COMPUTE, result, other, opcodes.MIN)
    return Value(result, 2)


def _operation(compiler: Compiler, form: Form) -> Value:
    opcode, fewest, most = _OPERATIONS[form.items[0].word]
    result, *others = [value(compiler, each).operand for each in arguments_of(form, fewest, most)]
    if not others:
        opcode, others = opcodes.NEGATIVE if opcode == opcodes.SUBTRACT else opcode, [result]
    for other in others:
        result = compiler.write(layout.COMPUTE, result, other, opcode)
    return Value(result, 3 if opcode == opcodes.SIGN else None)
