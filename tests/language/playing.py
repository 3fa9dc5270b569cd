"""Small environments as schemas, and a way to step advice through chosen states."""

import math

import numpy as np

from tutelage.circuit import layout
from tutelage.circuit.sense import advised, remember, restrict, sense
from tutelage.circuit.wiring import wire
from tutelage.circuit.wording import describe_fault
from tutelage.language import Book
from tutelage.schema import Component, Field, Schema


def box(*shape, path=(), low=-math.inf, high=math.inf, **flags):
    size = math.prod(shape)
    return Field(path, shape, (low,) * size, (high,) * size, **flags)


def schema(*fields, actions=(4,), start=0, info=()):
    components = tuple(Component(size, start) for size in actions)
    return Schema(fields or (box(4),), components, compound=len(actions) > 1, info=info)


NAMES = """
LET x = obs[0]; LET y = obs[1]; LET z = obs[2]; LET n = obs[3];
ACTION A = 0; ACTION B = 1; ACTION C = 2; ACTION D = 3;
"""


def book(*texts):
    """Advice for four numbers x, y, z, n and four actions A, B, C, D."""
    result = Book(schema()).add(NAMES, shipped=True)
    for text in texts:
        result = result.add(text, "test.advice")
    return result


class FaultError(Exception):
    pass


class Player:
    """One episode under some advice."""

    def __init__(self, advice, for_schema=None):
        if isinstance(advice, str):
            advice = Book(for_schema).add(advice) if for_schema else book(advice)
        self.wiring = wire(advice)
        self.reading = self.wiring.new_reading()
        self.memory = np.zeros(self.wiring.memory_size)
        self.previous = np.full(len(advice.schema.components), -1)

    def advise(self, text):
        old, self.wiring = self.wiring, wire(self.wiring.book.add(text))
        self.memory = self.wiring.carry_memory(old, self.memory)
        self.reading = self.wiring.new_reading()

    def see(self, *numbers):
        """Sense a state whose first inputs are `numbers` and whose others are zero."""
        inputs = np.zeros(self.wiring.input_size)
        inputs[: len(numbers)] = numbers
        fault = sense(self.wiring.circuit, inputs, self.memory, self.previous, self.reading)
        if fault >= 0:
            raise FaultError(describe_fault(self.wiring, fault))
        return self

    def take(self, *slots):
        self.previous = np.array(slots)
        remember(self.wiring.circuit, self.memory, self.reading, self.previous)
        return self

    def votes(self, kind=layout.DO):
        votes = self.wiring.circuit.votes
        cast = self.reading.truth[votes.unit] & (votes.kind == kind)
        return set(self.reading.slots[cast].tolist())

    def allowed(self, mask=None):
        slots = self.wiring.book.schema.first_slots[-1]
        allowed = np.ones(slots, dtype=bool) if mask is None else np.array(mask, dtype=bool)
        self.emptied = restrict(self.wiring.circuit, self.reading, allowed)
        return allowed

    def forbidden(self):
        return set(np.flatnonzero(~self.allowed()).tolist())

    def draw(self, mask=None):
        allowed = self.allowed(mask)
        candidates = np.ones_like(allowed)
        advised(self.wiring.circuit, self.reading, allowed, candidates)
        return set(np.flatnonzero(candidates).tolist())

    def features(self):
        names = [feature.name for feature in self.wiring.features]
        return dict(zip(names, self.reading.features.tolist(), strict=True))


def holds(condition, *numbers, declarations=""):
    return Player(f"{declarations} IF {condition} THEN A END").see(*numbers).votes() == {0}
