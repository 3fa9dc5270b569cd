"""RATLE's kernels against a plain network in float64, and that network's finite differences."""

import numpy as np
import pytest

from tutelage.agent.counsel import Counsel
from tutelage.agent.player import Player
from tutelage.handles import Handle
from tutelage.language import Book
from tutelage.learners.ratle.learner import Ratle
from tutelage.learners.ratle.network import ACTIVATION, LIVE, PLASTIC, THRESHOLD
from tutelage.learners.ratle.settings import PAPER, Settings
from tutelage.names import shipped_names
from tutelage.stepping.seat import digest, explore
from tutelage.studies.ratle.arms import advice_text
from tutelage.worlds import open_world

TRAINED = ("weights", "output_weights", "output_biases", "vote_weights")
RUNNING, TRUNCATED, TERMINATED = range(3)


class Table:
    """A learner at Pengo, stepped by hand with rewards and endings of our choosing."""

    def __init__(self, *sets, **settings):
        self.world = open_world("tutelage/Pengo-v0")
        book = Book(self.world.schema).add(shipped_names(self.world.env_id), shipped=True)
        for name in sets:
            book = book.add(advice_text(name))
        self.player = Player(self.world.codec, Counsel(book))
        self.actions = np.zeros((1, 1), np.int64)
        self.player.sit(self.world, 0, self.actions)
        chosen = Settings(**PAPER | settings)
        self.learner = Ratle(self.world.schema, self.player.wiring, chosen, 0, 1)
        self.state, self.handle = self.learner.state, Handle(self.learner.state)

    def choose(self):
        explore(self.player.handle, self.handle)
        return self.sample(self.state.lanes.latest[0]), self.actions.item()

    def finish(self, reward, ending):
        self.world.step(self.actions)
        digest(self.player.handle, self.handle, reward, ending)

    def sample(self, row):
        return type(self.state.samples)(*(array[row].copy() for array in self.state.samples))

    def weights(self):
        return {name: getattr(self.state.network, name).astype(float) for name in TRAINED}


def plain_outputs(network, trained, sample):
    """One unit at a time. Units that are given read no weights."""
    weights, activation = trained["weights"], np.zeros(network.columns.shape[1])
    first_feeder = len(weights) - len(network.feeders)
    inputs = np.zeros(first_feeder)
    inputs[sample.inputs[: sample.counts]] = sample.values[: sample.counts]
    for column in np.flatnonzero(network.columns[LIVE]):
        layer_start = max(start for start in network.layers[:, 0] if start <= column)
        net = sample.drives[column] if layer_start == 0 else network.columns[THRESHOLD, column]
        links = network.links[:, 1] == column
        net += network.link_weights[links] @ activation[network.links[links, 0]]
        if network.columns[PLASTIC, column]:
            lower = activation[network.feeders] * (network.feeders < layer_start)
            net += np.concatenate([inputs, lower]) @ weights[:, column]
        activation[column] = 0.5 + 0.5 * np.tanh(net / 2)
    outputs = trained["output_weights"] @ activation + trained["output_biases"]
    np.add.at(outputs, sample.slots, trained["vote_weights"] * activation[network.vote_columns])
    return outputs


@pytest.mark.parametrize("ending", [TRUNCATED, TERMINATED])
@pytest.mark.parametrize("unsaturated", [False, True])
def test_an_update_descends_the_gradient_of_the_temporal_difference(ending, unsaturated):
    table = Table("SimpleMoves", "Surrounded", recurrent=3, unsaturated=unsaturated)
    network, rng = table.state.network, np.random.default_rng(0)
    network.weights[:] += rng.normal(0, 0.3, network.weights.shape) * network.columns[PLASTIC]
    network.output_weights[:] = rng.normal(0, 0.1, network.output_weights.shape)
    network.vote_weights[:] /= 4
    for _ in range(3):
        table.choose()
        table.finish(0.0, RUNNING)
    sample, action = table.choose()
    before = table.weights()
    np.testing.assert_allclose(
        table.state.passes.outputs[0], plain_outputs(network, before, sample), atol=2e-4
    )

    table.finish(0.1, ending)
    target = 0.1
    if ending == TRUNCATED:
        last = table.sample(table.state.lanes.latest[0] ^ 1)
        target += 0.9 * np.tanh(plain_outputs(network, before, last).max() / 2)
    after = table.weights()

    def loss(name, shift):
        net = plain_outputs(network, before | {name: before[name] + shift}, sample)[action]
        if unsaturated:
            return np.log(np.cosh(net / 2)) - target * net / 2
        return (target - np.tanh(net / 2)) ** 2 / 2

    # Each block of weights is probed in its own random direction.
    probes = [(name, np.s_[:]) for name in TRAINED]
    for start, end in zip(network.layers[:-1, 0], network.layers[1:, 0], strict=True):
        feeders = len(network.feeders)
        probes += [("weights", np.s_[rows, start:end]) for rows in np.s_[:-feeders, -feeders:]]
    for name, block in probes:
        direction = np.zeros_like(before[name])
        direction[block] = rng.normal(size=direction[block].shape)
        slope = (loss(name, 1e-5 * direction) - loss(name, -1e-5 * direction)) / 2e-5
        moved = np.sum((after[name] - before[name]) * direction)
        assert moved == pytest.approx(-0.15 * slope, rel=5e-3, abs=2e-6)


def test_inserted_units_compute_the_advice_and_touch_only_advised_actions():
    plain, advised = Table(), Table("SimpleMoves", "ElimEnemies", "Surrounded", learning_rate=0)
    network, votes = advised.state.network, advised.player.wiring.circuit.votes
    for name in ("weights", "output_weights"):
        assert not getattr(network, name)[:, 15:].any()
    np.testing.assert_array_equal(
        network.output_weights[:, :15], plain.state.network.output_weights[:, :15]
    )
    fired = set()
    for step in range(3000):
        advised.choose()
        holds = advised.player.handle.value.percept.reading.truth[votes.unit]
        levels = advised.state.passes.signals[0, ACTIVATION, network.vote_columns]
        np.testing.assert_allclose(levels, holds, atol=0.2)
        fired.update(np.flatnonzero(holds))
        advised.finish(0.0, TERMINATED if step % 10 == 9 else RUNNING)
        if step % 10 == 9:
            advised.world.reset(0, step)
            advised.player.start()
    assert len(fired) > len(votes.unit) / 2


def test_actions_are_drawn_in_proportion_to_exp_value_over_temperature():
    table = Table(learning_rate=0, first_temperature=0.1, last_temperature=0.1)
    counts = np.bincount([table.choose()[1] for _ in range(5000)], minlength=9)
    odds = np.exp(np.tanh(table.state.passes.outputs[0] / 2) / 0.1)
    np.testing.assert_allclose(counts / 5000, odds / odds.sum(), atol=0.02)
