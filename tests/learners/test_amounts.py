"""The guided learner's parts for continuous components."""

from itertools import groupby

import numpy as np
import pytest

from tutelage.circuit.wiring import wire
from tutelage.draws import new_stream
from tutelage.language import Book
from tutelage.learners.encoder import Encoding
from tutelage.learners.guided import critic
from tutelage.learners.guided.holding import DISCRETE, FREE, held_slot
from tutelage.learners.parameters import GRADIENT, WEIGHTS
from tutelage.schema import Component, Field, Interval, Schema


def held(entry, steps, appetite):
    holds, stream = np.array([entry]), new_stream(0)
    return np.array([held_slot(holds, 0, 3, 12, steps, appetite, stream) for _ in range(100_000)])


def test_random_levels_are_held_for_a_while_and_less_often_later():
    early = held(FREE, 0, 1.0)
    assert set(early) == {FREE, *range(3, 12)}
    assert (early > 0).mean() == pytest.approx(0.3, abs=0.06)
    assert 25 < np.mean([len(list(run)) for slot, run in groupby(early) if slot > 0]) < 42
    assert (held(FREE, 1_000_000, 1.0) > 0).mean() < 0.02
    assert (held(FREE, 0, 0.0) < 0).all()
    assert (held(DISCRETE, 0, 1.0) < 0).all()


def test_the_gradient_through_blended_levels_matches_finite_differences():
    components = Component(3), Component(9, 0, Interval(-1, 1))
    schema = Schema((Field((), (2,), (-1, -1), (1, 1)),), components, compound=True)
    encoding = Encoding(schema, wire(Book(schema)))
    network = critic.new_critic(encoding, schema.first_slots, 16, 4, components)
    rng, parameters = np.random.default_rng(0), network.network.parameters
    parameters[WEIGHTS] = rng.normal(0, 0.5, parameters.shape[1])
    amounts, labels = rng.normal(size=(4, 2)).astype(np.float32), np.zeros((4, 0), np.int32)
    slopes, out = rng.normal(size=(4, 13)).astype(np.float32), np.zeros((4, 13), np.float32)

    def loss(weights):
        critic.forward(network, weights, amounts, labels, out)
        return float((slopes * out).sum())

    loss(parameters[WEIGHTS])
    critic.backward(network, amounts, labels, slopes.copy())
    gradient = parameters[GRADIENT].copy()
    step = 1e-3 * gradient / np.linalg.norm(gradient)
    change = loss(parameters[WEIGHTS] + step) - loss(parameters[WEIGHTS] - step)
    assert change == pytest.approx(2 * gradient @ step, rel=0.02)
