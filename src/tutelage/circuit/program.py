"""Running a circuit's `Program`: the arithmetic of advice. `opcodes` lists its instructions."""

import math

import numpy as np

from tutelage.arrays import Doubles, Ints
from tutelage.circuit import opcodes as op
from tutelage.circuit.layout import (
    Circuit,
)
from tutelage.jit import kernel
from tutelage.linking import internal


@internal
def compute(
    circuit: Circuit, inputs: Doubles, memory: Doubles, previous: Ints, values: Doubles
) -> None:
    """Write every register into `values`."""
    constants, loads, code, operands, _ = circuit.program
    for index in range(len(constants)):
        values[index] = constants[index]
    for index in range(len(loads)):
        values[len(constants) + index] = inputs[loads[index]]
    first = len(constants) + len(loads)
    for row in range(len(code)):
        opcode, a, b, c = code[row, 0], code[row, 1], code[row, 2], code[row, 3]
        if opcode < op.SUM:
            value = arithmetic(opcode, values[a], values[b], c)
        elif opcode < op.LAST:
            value = _reduction(opcode, values, operands, a, b)
        elif opcode == op.LAST:
            value = circuit.starts[c] + max(previous[c] - circuit.first_slots[c], -1.0)
        elif opcode == op.AMOUNT:
            value = memory[1 + circuit.first_slots[-1] + c]
        elif opcode == op.LATCH:
            value = values[a] * values[c] if values[c] != 0.0 else memory[b]
        elif opcode == op.WAITED:
            taken = memory[1 + c]
            value = min(memory[0] - taken + 1.0, op.LONG_AGO) if taken else op.LONG_AGO
        elif opcode == op.PREVIOUS:
            value = memory[b] if memory[b + 1] else values[a]
        elif values[a] == 0.0:
            value = memory[b] if memory[b] != 0.0 else op.LONG_AGO
        else:
            value = c * values[a]
        values[first + row] = value if math.isfinite(value) else math.nan


@kernel
def arithmetic(opcode: int, x: float, y: float, size: int) -> float:
    """An instruction below `SUM`. One that takes a single number needs it in `y` too."""
    if math.isnan(x) or math.isnan(y):
        return math.nan
    if opcode == op.ADD:
        return x + y
    if opcode == op.SUBTRACT:
        return x - y
    if opcode == op.MULTIPLY:
        return x * y
    if opcode == op.DIVIDE:
        return x / y
    if opcode == op.EQUAL:
        return 1.0 * (x == y)
    if opcode == op.GREATER:
        return 1.0 * (x > y)
    if opcode == op.GREATER_EQUAL:
        return 1.0 * (x >= y)
    if opcode == op.FLOOR_DIVIDE:
        return x // y
    if opcode == op.MOD:
        return x % y
    if opcode == op.POWER:
        return math.pow(x, y)
    if opcode == op.ARCTAN2:
        return math.atan2(x, y)
    if opcode == op.NEGATIVE:
        return -x
    if opcode == op.ABS:
        return abs(x)
    if opcode == op.TRUE:
        return 1.0 * (x != 0.0)
    if opcode == op.NOT:
        return 1.0 - x
    if opcode == op.SQRT:
        return math.sqrt(x) if x >= 0.0 else math.nan
    if opcode == op.SIN:
        return math.sin(x)
    if opcode == op.COS:
        return math.cos(x)
    if opcode == op.EXP:
        return math.exp(x)
    if opcode == op.LOG:
        return math.log(x) if x > 0.0 else math.nan
    if opcode == op.FLOOR:
        return float(np.floor(x))
    if opcode == op.ROUND:
        return float(np.rint(x))
    if opcode == op.SIGN:
        return 1.0 * (x > 0.0) - (x < 0.0)
    if -size <= x < size and x == int(x):
        return x + size if x < 0.0 else x
    return math.nan


@kernel
def _reduction(opcode: int, values: Doubles, operands: Ints, start: int, stop: int) -> float:
    result: float = values[operands[start]]
    if opcode == op.PICK:
        return result if math.isnan(result) else values[operands[start + 1 + int(result)]]
    if opcode == op.SUM:
        for index in range(start + 1, stop):
            result += values[operands[index]]
        return result
    sign = 1.0 if opcode in (op.MAX, op.ARGMAX, op.OR) else -1.0
    best, place, unknown = -math.inf, 0, False
    for index in range(start, stop):
        value = sign * values[operands[index]]
        unknown |= math.isnan(value)
        if value > best:
            best, place = value, index - start
    decided = (opcode == op.OR and best == 1.0) or (opcode == op.AND and best == 0.0)
    if unknown and not decided:
        return math.nan
    return 1.0 * place if opcode in (op.ARGMIN, op.ARGMAX) else sign * best + 0.0
