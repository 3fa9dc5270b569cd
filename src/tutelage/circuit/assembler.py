"""Lays out the arithmetic that advice needs as a `Program`."""

from collections.abc import Iterable, Mapping

import numpy as np

from tutelage.arrays import ints
from tutelage.circuit import opcodes
from tutelage.circuit.layout import Program
from tutelage.language.nodes import Node, in_order
from tutelage.schema import Key

_LOADED = ("obs", "info", "suggested")


class Memory:
    """Hands out the cells after the step count, the times of the slots and the last amounts."""

    def __init__(self, slots: int, amounts: int):
        self.size = 1 + slots + amounts
        self.cells = {"steps": slice(0, self.size)}

    def reserve(self, key: str, count: int = 1) -> int:
        self.cells[key] = slice(self.size, self.size + count)
        self.size += count
        return self.size - count


class Assembler:
    """Gives a register to each of `roots` and to all that they are computed from, once."""

    def __init__(self, roots: Iterable[Node], memory: Memory):
        needed: dict[Node, None] = {}
        for root in roots:
            for node in in_order(root, needed):
                needed[node] = None
        self._constants = [node for node in needed if node.is_constant]
        self._loads = [node for node in needed if node.op in _LOADED]
        computed = [node for node in needed if not node.is_constant and node.op not in _LOADED]
        order = self._constants + self._loads + computed
        self.registers = {node: register for register, node in enumerate(order)}
        self.stores: list[tuple[int, int, int]] = []
        self._memory = memory
        self._operands: list[int] = []
        self._code = [self._instruction(node) for node in computed]

    def program(self, offsets: Mapping[str | tuple[Key, ...], int]) -> Program:
        """`offsets` places each path within `info`, and each function's label, among the inputs."""
        loads = [n.data if n.op == "obs" else offsets[n.data[0]] + n.data[1] for n in self._loads]
        constants = np.array([node.data for node in self._constants], dtype=np.float64)
        code, stores = ints(self._code, 4), ints(self.stores, 3)
        return Program(constants, ints(loads), code, ints(self._operands), stores)

    def _instruction(self, node: Node) -> tuple[int, int, int, int]:
        opcode = opcodes.GREATER if node.op == "fuzzy" else getattr(opcodes, node.op.upper())
        args = [self.registers[arg] for arg in node.args]
        if opcode < opcodes.SUM:
            return opcode, args[0], args[-1], node.data or 0
        if opcode < opcodes.LAST:
            self._operands += args
            return opcode, len(self._operands) - len(args), len(self._operands), 0
        if not args:
            return opcode, 0, 0, node.data
        if opcode == opcodes.LATCH:
            cell = self._memory.reserve(node.key)
            self.stores.append((opcodes.KEEP, cell, self.registers[node]))
            return opcode, args[0], cell, args[1]
        keeps_argument = opcode == opcodes.PREVIOUS
        cell = self._memory.reserve(node.key, 2 if keeps_argument else 1)
        self.stores.append((opcode, cell, args[0] if keeps_argument else self.registers[node]))
        return opcode, args[0], cell, node.data or 0
