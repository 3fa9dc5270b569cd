"""Drives a learner by hand, through the seam in `tutelage.learners.base`."""

import math

import numpy as np

from tutelage.circuit.sense import restrict, sense
from tutelage.circuit.wiring import wire
from tutelage.language import Book
from tutelage.learners import LEARNERS, base
from tutelage.schema import TERMINATED, Component, Field, Schema


def box(size, low=-math.inf, high=math.inf, path=(), **kinds):
    return Field(path, (size,), (low,) * size, (high,) * size, **kinds)


def schema_of(field, *sizes):
    return Schema((field,), tuple(Component(size) for size in sizes), compound=len(sizes) > 1)


PLANE = schema_of(box(2), 3)
POINTS = np.random.default_rng(0).normal(size=(4000, 2))
FRESH = np.random.default_rng(1).normal(size=(300, 2))


def by_sign(point, action):
    return action[0] == (point[0] > 0)


def perceive(wiring, observation, mask=None):
    schema = wiring.book.schema
    inputs, reading = np.array(observation, float).reshape(-1), wiring.new_reading()
    previous = np.full(len(schema.components), -1)
    allowed = np.ones(schema.first_slots[-1], bool) if mask is None else np.array(mask, bool)
    assert sense(wiring.circuit, inputs, np.zeros(wiring.memory_size), previous, reading) == -1
    assert restrict(wiring.circuit, reading, allowed) == -1
    return base.Percept(inputs, reading, allowed, previous)


class Driver:
    def __init__(self, schema, advice="", *, learner="ppo", seed=0, lanes=1, **settings):
        self.schema, self.wiring = schema, wire(Book(schema).add(advice, source="test"))
        kind = LEARNERS[learner]
        self.learner = kind(schema, self.wiring, kind.Settings(**settings), seed, lanes)

    def advise(self, advice):
        self.wiring = wire(self.wiring.book.add(advice, source="test"))
        self.learner.advise(self.wiring)

    def choose(self, observation, mask=None, lane=0):
        action = np.zeros(len(self.schema.components), np.int64)
        self.percept = perceive(self.wiring, observation, mask)
        base.choose(self.learner.state, lane, self.percept, action)
        return action

    def observe(self, action, reward, ending=TERMINATED, last=None, lane=0):
        percept = self.percept if last is None else perceive(self.wiring, last)
        base.observe(self.learner.state, lane, action, float(reward), ending, percept)

    def policy(self, observations, mask=None):
        scores = np.zeros((len(observations), self.schema.first_slots[-1]))
        for observation, row in zip(observations, scores, strict=True):
            percept = perceive(self.wiring, observation, mask)
            base.score(self.learner.state, percept, np.zeros(0), row)
        return scores

    def best(self, observations):
        return self.policy(observations).argmax(axis=1)

    def play(self, observations, reward_of):
        """One episode of one step for each observation."""
        for observation in observations:
            action = self.choose(observation)
            self.observe(action, reward_of(observation, action))
