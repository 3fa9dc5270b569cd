"""Running a compiled plan's cycle on chosen numbers."""

import numpy as np

from tests.language.playing import book
from tutelage.circuit.sense import sense
from tutelage.circuit.wiring import wire
from tutelage.draws import new_stream
from tutelage.plans import layout
from tutelage.plans.plan import compile_plan
from tutelage.plans.search import new_space, search

MACHINE, TREE = new_space(1)


class Cycles:
    """A plan over `book`'s four numbers x, y, z and n and its four actions A, B, C and D."""

    def __init__(self, text, advice=""):
        names = book(advice) if isinstance(advice, str) else advice
        self.plan = compile_plan(text, names, "test.plan")
        self.wiring = wire(names, self.plan.sensors)
        self.code, self.stream = self.plan.code(self.wiring.sensors), new_stream(0)

    def run(self, *numbers, allowed=(1, 1, 1, 1)):
        """True, False, or the tree as nested (key, bound, action or options)."""
        wiring, reading = self.wiring, self.wiring.new_reading()
        inputs = np.zeros(wiring.input_size)
        inputs[: len(numbers)] = numbers
        sense(wiring.circuit, inputs, np.zeros(wiring.memory_size), np.array([-1]), reading)
        result = search(
            self.code, MACHINE, TREE, reading.values, np.array(allowed, bool), self.stream
        )
        return _entry(0) if result == layout.ACTION else result == layout.TRUE

    def offers(self, *numbers, **options):
        """True, False, or the letters of the actions that the plan comes to."""
        tree = self.run(*numbers, **options)
        return tree if isinstance(tree, bool) else _letters(tree)


def _entry(entry):
    _, key, first, end, option, *_ = TREE.entries[entry].tolist()
    bound = [(TREE.numbers.item(i), TREE.variables.item(i) < 0) for i in range(first, end)]
    options = []
    while option:
        options.append(_entry(option))
        option = TREE.entries.item(option, layout.SIBLING)
    return key, bound, options or TREE.actions.item(entry, 0)


def _letters(entry):
    below = entry[2]
    return "ABCD"[below] if isinstance(below, int) else "".join(map(_letters, below))
