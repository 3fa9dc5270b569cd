"""SHARSHA in plain Python, over the interpreter's trees, with the kernels' random numbers."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tests.plans.interpreter import Interpreter, State
from tutelage.circuit.sense import sense
from tutelage.circuit.wiring import wire
from tutelage.language.nodes import Node
from tutelage.language.values import Choice, Facts

MEAN_SIZE = math.sqrt(2 / math.pi)


class Draws:
    """SplitMix64."""

    def __init__(self, stream):
        self.counter = int(stream[0])

    def uniform(self):
        bits = self.counter = (self.counter + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return ((bits ^ bits >> 31) >> 11) / 2**53


@dataclass(eq=False)
class Estimate:
    weights: list
    uses: int = 0

    def value(self, features):
        return dot(self.weights, features)


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def folded(features):
    numbers = features[1:]
    sizes = [2 * (abs(x) - MEAN_SIZE) for x in numbers]
    pairs = [abs(x + sign * y) for x, y in combinations(numbers[-6:], 2) for sign in (1, -1)]
    return [2.0, *numbers, *sizes, *(size - math.sqrt(2) * MEAN_SIZE for size in pairs)]


class PlainSharsha:
    """For a plan that always comes to an action, in one endless episode."""

    def __init__(self, text, settings, stream):
        self.draws, self.settings = Draws(stream), settings
        self.interpreter = Interpreter(text, self.draws.uniform)
        self.estimates, self.traces = {}, {}
        self.moments = defaultdict(lambda: [0, 0.0, 0.0])
        self.stack, self.expected = [], 0.0

    def step(self, reward, state):
        """Learn from the reward of the last action, and return the next."""
        entry = self.interpreter.cycle(state)
        self.track(entry)
        stack, value, features, shared = [], 0.0, [1.0], []
        while True:
            features = self.features(entry, features)
            if entry.key not in self.estimates:
                bias = value - sum(estimate.value(x) for estimate, x in shared)
                self.estimates[entry.key] = Estimate([bias] + [0.0] * (len(features) - 1))
            stack.append([(self.estimates[entry.key], features), *shared])
            value = sum(estimate.value(x) for estimate, x in stack[-1])
            if not entry.options:
                break
            if features[1:]:
                x = folded(features)
                shared = [(self.estimates.setdefault((entry.key,), Estimate([0.0] * len(x))), x)]
            entry = self.pick(entry.options, features)
        if self.stack:
            self.update(reward + self.settings.discount * value)
        self.stack, self.expected = stack, value
        return entry.action

    def track(self, entry):
        for bound in entry.bound:
            moments = count, mean, squares = self.moments[bound.origin]
            moved = mean + (bound.number - mean) / (count + 1)
            moments[:] = count + 1, moved, squares + (bound.number - mean) * (bound.number - moved)
        for option in entry.options:
            self.track(option)

    def features(self, entry, above):
        features = list(above)
        for number, origin, category in entry.bound:
            count, mean, squares = self.moments[origin]
            if not category:
                z = (number - mean) / math.sqrt(squares / count) if squares else 0.0
                features.append(min(max(z, -5), 5))
        return features

    def pick(self, options, above):
        if len(options) == 1:
            return options[0]
        explores = self.draws.uniform() < self.settings.exploration
        best, ties = -math.inf, 0
        for option in options:
            estimate = self.estimates.get(option.key)
            value = estimate.value(self.features(option, above)) if estimate else math.inf
            value = 0.0 if explores else value
            if value >= best:
                best, ties = value, 1 if value > best else ties + 1
                if ties == 1 or self.draws.uniform() * ties < 1:
                    chosen = option
        return chosen

    def update(self, target):
        fading, error = self.settings.discount * self.settings.trace_decay, target - self.expected
        self.traces = {
            estimate: (faded * fading, [fading * e for e in trace])
            for estimate, (faded, trace) in self.traces.items()
            if faded > 0.01
        }
        for estimate, (_, trace) in self.traces.items():
            estimate.weights = [w + error * e for w, e in zip(estimate.weights, trace, strict=True)]
        for parts in self.stack:
            traces = [self.traces.get(part, (1, [0.0] * len(x)))[1] for part, x in parts]
            error = target - sum(part.value(x) for part, x in parts)
            length = sum(dot(x, x) for _, x in parts)
            overlap = sum(dot(x, trace) for (_, x), trace in zip(parts, traces, strict=True))
            for (part, x), trace in zip(parts, traces, strict=True):
                step = max((1 + part.uses / len(x)) ** -0.5, self.settings.learning_rate) / length
                part.uses += 1
                part.weights = [w + step * error * f for w, f in zip(part.weights, x, strict=True)]
                kept = [e + step * (1 - overlap) * f for e, f in zip(trace, x, strict=True)]
                self.traces[part] = 1, kept


def recorded(agent, steps):
    """Train `agent`, and return each step's previous reward, its `State` and its action.

    The names are read by the compiled circuit. They must not depend on earlier steps.
    """
    meanings = [(name.name.lower(), name.meaning) for name in agent.book.names]
    values = {name: node for name, node in meanings if isinstance(node, Node)}
    tables = {name: facts for name, facts in meanings if isinstance(facts, Facts)}
    choices = {name: choice for name, choice in meanings if isinstance(choice, Choice)}
    actions = {name: [int(s.value.data) for s in c.settings] for name, c in choices.items()}
    cells = [node for t in tables.values() for row in (t.present, *t.rows) for node in row]
    wiring = wire(agent.book, [*values.values(), *cells])
    reading, memory, record = wiring.new_reading(), np.zeros(wiring.memory_size), []

    def note(percept, action):
        sense(wiring.circuit, percept.inputs, memory, percept.previous, reading)
        now = {node: reading.values.item(place) for node, place in wiring.sensors.items()}
        facts = {
            name: [
                [now[n] for n in row] for row, p in zip(t.rows, t.present, strict=True) if now[p]
            ]
            for name, t in tables.items()
        }
        numbers = {name: now[node] for name, node in values.items()}
        state = State(numbers, facts, actions, percept.allowed.tolist())
        record.append((agent.world.rewards.item(0), state, action.item(0)))

    agent.learn(steps, override=note)
    return record
