"""One cycle of a plan: finding every stack that leads to an action."""

import math

import numpy as np

from tutelage.arrays import Bools, Doubles
from tutelage.circuit import opcodes
from tutelage.circuit.program import arithmetic
from tutelage.draws import Stream, uniform
from tutelage.jit import inlined, kernel
from tutelage.linking import internal, separate
from tutelage.plans import layout as op
from tutelage.plans.layout import (
    CHILD,
    END,
    FIRST,
    KEY,
    LAST_CHILD,
    SIBLING,
    SITE,
    Code,
    Halt,
    Machine,
    Tree,
)

_ENTRIES = 100_000
# Columns of a frame. Frame 0 stands for whatever calls the top plan.
_CALLER, _CALL, _BASE, _END, _DEPTH, _ENTRY = range(6)
# Columns of a choice point: the registers to resume with.
_AT, _FRAME, _FRAMES, _OPTION, _ROW = range(5)


def new_space(components: int) -> tuple[Machine, Tree]:
    """Room for the longest cycle. Only the pages that are used take memory."""
    machine = Machine(
        np.zeros(4 * op.WORK),
        np.zeros((op.WORK + 1, 6), np.int64),
        np.zeros((op.WORK, 5), np.int64),
        np.zeros(op.DEPTH, np.int64),
    )
    entries, actions = (np.zeros((_ENTRIES, width), np.int64) for width in (7, components))
    size, stop = np.zeros((2, 2), np.int64)
    return machine, Tree(
        entries, actions, np.zeros(op.WORK), np.zeros(op.WORK, np.int64), size, stop
    )


@separate
def search(
    code: Code, machine: Machine, tree: Tree, values: Doubles, allowed: Bools, stream: Stream
) -> int:
    """Fill `tree` for the state that the circuit has read into `values`.

    Returns:
        ACTION; or TRUE or FALSE, and then the tree is the top plan alone.

    Raises:
        Halt: The cycle passed a limit, or computed an action that does not exist.
    """
    cells, frames, choices, lists = machine.cells, machine.frames, machine.choices, code.lists
    tree.size[0] = tree.size[1] = 0
    at = frame = base = height = option = row = work = 0
    count = 1  # of frames; those of calls that have returned stay, since they may be resumed
    result = op.FALSE
    while True:
        opcode, a = code.instructions[at, 0], code.instructions[at, 1]
        b, c, d = code.instructions[at, 2], code.instructions[at, 3], code.instructions[at, 4]
        at += 1
        work += 1
        if work >= op.WORK:
            halt(tree, op.TOO_LONG, code.instructions[frames[frame, _CALL], 1])
        holds, resume = True, -1
        if opcode <= op.LOAD:
            if opcode == op.LOAD:
                b = lists[b + int(cells[base + c])]
            x = _read(code, cells, values, base, b)
            if opcode == op.COMPUTE:
                x = _compute(d, x, _read(code, cells, values, base, c))
            elif opcode == op.COMPARE:
                order = _order(x, _read(code, cells, values, base, c))
                x = 1.0 * (order & d != 0) if order else math.nan
            cells[base + a], holds = x, math.isfinite(x)
        elif opcode == op.TEST:
            holds = abs(_read(code, cells, values, base, a)) > 0
        elif opcode == op.CHANCE:
            holds = uniform(stream) < _read(code, cells, values, base, a)
        elif opcode == op.MATCH:
            holds = False
            while row < c and not holds:
                holds = _matches(code, cells, values, base, a, b + row * (d + 1), d)
                row += 1
                work += 1
            resume = at - 1 if row < c else -1
        elif opcode == op.JUMP:
            at = a
        elif opcode == op.FAIL:
            holds = False
        elif opcode in (op.TRY, op.OPTION):
            resume = a
        elif opcode == op.MARK:
            cells[base + a] = height
        elif opcode == op.CUT:
            height = int(cells[base + a])
        elif opcode == op.OPEN:
            cells[base + a] = tree.size[0]
        elif opcode == op.NEXT:
            holds, height = False, option
        elif opcode == op.CLOSE:
            holds, height = False, option if tree.size[0] > cells[base + a] else height
        elif opcode == op.CALL:
            start = frames[count - 1, _END]
            frames[count, _CALLER], frames[count, _CALL], frames[count, _ENTRY] = frame, at - 1, -1
            frames[count, _BASE], frames[count, _END] = start, start + code.bodies[b, 1]
            frames[count, _DEPTH] = frames[frame, _DEPTH] + 1
            if frames[count, _DEPTH] > op.DEPTH or frames[count, _END] > len(cells):
                halt(tree, op.TOO_DEEP if frames[count, _DEPTH] > op.DEPTH else op.TOO_LONG, a)
            for index in range(d):
                if lists[c + 2 * index] == op.GIVEN:
                    operand = lists[c + 2 * index + 1]
                    cells[start + index] = _read(code, cells, values, base, operand)
            at, frame, base, count = code.bodies[b, 0], count, start, count + 1
        elif opcode == op.RETURN:
            at, frame, start = frames[frame, _CALL], frames[frame, _CALLER], base
            base, c = frames[frame, _BASE], code.instructions[at, 3]
            for index in range(code.instructions[at, 4]):
                if lists[c + 2 * index] == op.WANTED:
                    cells[base + lists[c + 2 * index + 1]] = cells[start + index]
            at += 1
        elif opcode == op.ACT:
            holds = False
            if _act(code, machine, tree, values, allowed, frame, a, b):
                height = option
        else:
            result = op.TRUE
            break

        if resume >= 0:
            choices[height, _AT], choices[height, _FRAME] = resume, frame
            choices[height, _FRAMES], choices[height, _OPTION] = count, option
            choices[height, _ROW] = row
            height += 1
            option = height if opcode == op.OPTION else option
        row = 0
        if not holds:
            if height == 0:
                break
            height -= 1
            at, frame, row = choices[height, _AT], choices[height, _FRAME], choices[height, _ROW]
            count, option = choices[height, _FRAMES], choices[height, _OPTION]
            base = frames[frame, _BASE]
    if tree.size[0]:
        return op.ACTION
    _add_entry(tree, -1, 0, -1 - result)
    return result


@inlined
def _read(code: Code, cells: Doubles, values: Doubles, base: int, operand: int) -> float:
    if operand >= 0:
        return cells[base + operand]  # type: ignore[no-any-return]
    register = code.registers[-1 - operand]
    return values[register] if register >= 0 else code.constants[-1 - operand]  # type: ignore[no-any-return]


@kernel
def _compute(opcode: int, x: float, y: float) -> float:
    if opcode in (opcodes.MIN, opcodes.MAX):
        if math.isnan(x) or math.isnan(y):
            return math.nan
        return min(x, y) if opcode == opcodes.MIN else max(x, y)
    return arithmetic(opcode, x, y, int(y) if opcode == opcodes.POSITION else 0)


@kernel
def _order(x: float, y: float) -> int:
    """LESS, SAME or MORE, or 0 if either is NaN. A fraction is the same as its nearest float32."""
    if x == y or (
        x != np.floor(x) and y != np.floor(y) and (np.float32(x) == y or np.float32(y) == x)
    ):
        return op.SAME
    return op.LESS if x < y else op.MORE if x > y else 0


@inlined
def _matches(
    code: Code, cells: Doubles, values: Doubles, base: int, pattern: int, row: int, width: int
) -> bool:
    """Whether a fact is present and fits a pattern, whose new variables it binds."""
    for column in range(-1, width):
        number = _read(code, cells, values, base, code.lists[row + 1 + column])
        if math.isnan(number) or (column < 0 and number == 0):
            return False
        if column >= 0:
            operand = code.lists[pattern + 2 * column + 1]
            if code.lists[pattern + 2 * column] == op.WANTED:
                cells[base + operand] = number
            elif _order(number, _read(code, cells, values, base, operand)) != op.SAME:
                return False
    return True


@internal
def _act(
    code: Code,
    machine: Machine,
    tree: Tree,
    values: Doubles,
    allowed: Bools,
    frame: int,
    site: int,
    operands: int,
) -> bool:
    """Add an action and the calls above it to the tree, unless it is missing or forbidden."""
    frames, cells, path = machine.frames, machine.cells, machine.path
    missing, caller = 0, frame
    while caller and frames[caller, _ENTRY] < 0:
        path[missing], caller = caller, frames[caller, _CALLER]
        missing += 1
    leaf = tree.size[0] + missing
    if leaf >= len(tree.entries):
        halt(tree, op.TOO_LONG, site)
    for component in range(len(code.starts)):
        operand = code.lists[operands + component]
        place = _read(code, cells, values, frames[frame, _BASE], operand) - code.starts[component]
        first, end = code.first_slots[component], code.first_slots[component + 1]
        if math.isnan(place):
            return False
        if not (0 <= place < end - first and place == int(place)):
            halt(tree, op.NO_SUCH_ACTION, site)
        tree.actions[leaf, component] = first + int(place)
        if not allowed[first + int(place)]:
            return False

    # A call's entry holds what its site bound for it, then what it has bound by the next site.
    for level in range(missing - 1, -2, -1):
        callee = path[level] if level >= 0 else 0
        call = code.instructions[frames[callee, _CALL], 1] if callee else site
        below = code.instructions[frames[path[level - 1], _CALL], 1] if level > 0 else site
        own = code.sites[below, 0] if callee else 0
        entry = _add_entry(tree, frames[caller, _ENTRY] if caller else -1, call, own)
        _add_bindings(code, cells, tree, frames[caller, _BASE], code.sites[call, 1])
        _add_bindings(code, cells, tree, frames[callee, _BASE], own)
        frames[callee, _ENTRY], caller = entry, callee
    return True


@kernel
def _add_entry(tree: Tree, parent: int, site: int, kind: int) -> int:
    entries, entry = tree.entries, tree.size[0]
    tree.size[0] += 1
    entries[entry, SITE] = site
    entries[entry, KEY] = mix(mix(entries[parent, KEY] if parent >= 0 else 0, site), kind)
    entries[entry, FIRST] = entries[entry, END] = tree.size[1]
    entries[entry, CHILD] = entries[entry, SIBLING] = 0
    if parent >= 0:
        if entries[parent, CHILD]:
            entries[entries[parent, LAST_CHILD], SIBLING] = entry
        else:
            entries[parent, CHILD] = entry
        entries[parent, LAST_CHILD] = entry
    return entry  # type: ignore[no-any-return]


@kernel
def _add_bindings(code: Code, cells: Doubles, tree: Tree, base: int, layout: int) -> None:
    """Give the latest entry the variables of `layout`. Categories become part of its key."""
    entries, entry = tree.entries, tree.size[0] - 1
    for row in range(code.layouts[layout], code.layouts[layout + 1]):
        if tree.size[1] == len(tree.numbers):
            halt(tree, op.TOO_LONG, entries[entry, SITE])
        number, variable = cells[base + code.bindings[row, 0]] + 0.0, code.bindings[row, 1]
        tree.numbers[tree.size[1]], tree.variables[tree.size[1]] = number, variable
        tree.size[1] += 1
        if variable < 0:
            entries[entry, KEY] = mix(entries[entry, KEY], np.float64(number).view(np.int64))
    entries[entry, END] = tree.size[1]


@internal
def halt(tree: Tree, reason: int, site: int) -> None:
    tree.halt[0], tree.halt[1] = reason, site
    raise Halt


@kernel
def mix(key: int, number: int | np.int64) -> int:
    """A hash of both, by MurmurHash3's finaliser."""
    bits = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(number) + np.uint64(1)
    bits = (bits ^ (bits >> np.uint64(33))) * np.uint64(0xFF51AFD7ED558CCD)
    bits = (bits ^ (bits >> np.uint64(33))) * np.uint64(0xC4CEB9FE1A85EC53)
    return np.int64(bits ^ (bits >> np.uint64(33)))  # type: ignore[return-value]
