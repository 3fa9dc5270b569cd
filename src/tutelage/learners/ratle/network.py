"""The Q-network: one pass forward, and one step of backpropagation.

Every unit but the outputs is a *column*. Columns come in layers, each a whole number of vectors
wide: first the ordinary hidden units with the advice's plain conditions, then its AND and OR
units. A column reads all inputs and the advice units of lower layers, and every output reads every
column. What advice *means* lies in fixed links beside those weights, which is the same as starting
the weights there, and lets a rule be added or redefined without disturbing what was learned.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Bools, Doubles, Ints, Singles
from tutelage.jit import kernel
from tutelage.learners.activations import tanh
from tutelage.learners.vectors import WIDTH, constant, load, multiply_add, spread, store, total
from tutelage.linking import internal

# Rows of `Network.columns`.
THRESHOLD = 0  # the fixed part of a unit's bias
LIVE = 1  # 0 for padding
PLASTIC = 2  # 0 also for units that are given, not computed: no gradient passes through them
CRISP = 3  # 1 for units that are exactly on or off

# Rows of each of `Passes.signals`.
NET = 0
ACTIVATION = 1
SLOPE = 2

# Entries of each of `Network.layers`, whose last row only closes the one before.
FIRST_COLUMN = 0
FIRST_LINK = 1
FEEDERS = 2  # how many of `Network.feeders` lie in lower layers

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Network(NamedTuple):
    weights: Singles  # a row per input, then per feeder; a column per column
    output_weights: Singles  # a row per slot
    output_biases: Doubles
    vote_weights: Doubles
    vote_columns: Ints
    columns: Singles
    layers: Ints
    feeders: Ints  # the advice columns that have a trainable link to every higher column
    links: Ints  # the fixed links, layer by layer: source column, target column
    link_weights: Singles


class Samples(NamedTuple):
    """States as the network takes them, one to a row. Only non-zero inputs are listed."""

    counts: Ints
    inputs: NDArray[np.int32]  # rows of `Network.weights`
    values: Singles
    drives: Singles  # per column of the first layer, what the advice adds to its net input
    slots: NDArray[np.int32]  # per vote; -1 for none
    allowed: Bools


class Passes(NamedTuple):
    """What `forward` leaves for `backward`, one to a row."""

    signals: Singles
    outputs: Doubles  # per slot, the net input
    errors: Singles  # scratch, per column


@kernel
def value_of(output: float) -> float:
    """An action's value, from -1 to 1, given its output unit's net input."""
    return 2 / (1 + math.exp(-output)) - 1


@internal
def forward(network: Network, samples: Samples, sample: int, passes: Passes, row: int) -> None:
    """Run the network on one of `samples`, into one `row` of `passes`."""
    weights, layers, columns = network.weights, network.layers, network.columns
    inputs, values, drives = samples.inputs[sample], samples.values[sample], samples.drives[sample]
    signals = passes.signals[row]
    net, activation, slope = signals[NET], signals[ACTIVATION], signals[SLOPE]
    width, first_feeder = len(net), len(weights) - len(network.feeders)

    for block in range(0, width, WIDTH):
        sums = load(drives, block) if block < len(drives) else load(columns[THRESHOLD], block)
        for entry in range(samples.counts[sample]):
            place = inputs[entry] * width + block
            sums = multiply_add(spread(values, entry), load(weights, place), sums)
        store(net, block, sums)

    for layer in range(len(layers) - 1):
        for link in range(layers[layer, FIRST_LINK], layers[layer + 1, FIRST_LINK]):
            source, target = network.links[link, 0], network.links[link, 1]
            net[target] += network.link_weights[link] * activation[source]
        start, end = layers[layer, FIRST_COLUMN], layers[layer + 1, FIRST_COLUMN]
        for block in range(start, end, WIDTH):
            sums = load(net, block)
            for feeder in range(layers[layer, FEEDERS]):
                place = (first_feeder + feeder) * width + block
                fed = spread(activation, network.feeders[feeder])
                sums = multiply_add(fed, load(weights, place), sums)
            store(net, block, sums)
            store(slope, block, multiply_add(sums, constant(_HALF), constant(_ZERO)))
        tanh(slope[start:end])
        for column in range(np.uint64(start), np.uint64(end)):
            logistic, crisp = _HALF + _HALF * slope[column], _ONE if net[column] > 0 else _ZERO
            level = crisp if columns[CRISP, column] else logistic
            activation[column] = level * columns[LIVE, column]
            slope[column] = logistic * (_ONE - logistic) * columns[PLASTIC, column]

    outputs = passes.outputs[row]
    for slot in range(len(outputs)):
        sums = constant(_ZERO)
        for block in range(0, width, WIDTH):
            reading = load(network.output_weights, slot * width + block)
            sums = multiply_add(reading, load(activation, block), sums)
        outputs[slot] = network.output_biases[slot] + total(sums)
    for vote in range(len(network.vote_columns)):
        named = samples.slots[sample, vote]
        if named >= 0:
            outputs[named] += network.vote_weights[vote] * activation[network.vote_columns[vote]]


@internal
def backward(
    network: Network, samples: Samples, sample: int, passes: Passes, row: int, steps: Doubles
) -> None:
    """Move every weight along the gradient of the sum of `steps[slot] * outputs[slot]`."""
    weights, layers, errors = network.weights, network.layers, passes.errors
    activation, slope = passes.signals[row, ACTIVATION], passes.signals[row, SLOPE]
    width, first_feeder = len(errors), len(weights) - len(network.feeders)
    nothing = constant(_ZERO)

    for block in range(0, width, WIDTH):
        store(errors, block, nothing)
    for slot in range(len(steps)):
        if steps[slot]:
            network.output_biases[slot] += steps[slot]
            step = constant(np.float32(steps[slot]))
            for block in range(0, width, WIDTH):
                old = load(network.output_weights, slot * width + block)
                store(errors, block, multiply_add(step, old, load(errors, block)))
                new = multiply_add(step, load(activation, block), old)
                store(network.output_weights, slot * width + block, new)
    for vote in range(len(network.vote_columns)):
        named, column = samples.slots[sample, vote], network.vote_columns[vote]
        if named >= 0 and steps[named]:
            errors[column] += steps[named] * network.vote_weights[vote]
            network.vote_weights[vote] += steps[named] * activation[column]

    for layer in range(len(layers) - 2, -1, -1):
        start, end = layers[layer, FIRST_COLUMN], layers[layer + 1, FIRST_COLUMN]
        for block in range(start, end, WIDTH):
            store(errors, block, multiply_add(load(errors, block), load(slope, block), nothing))
        for link in range(layers[layer, FIRST_LINK], layers[layer + 1, FIRST_LINK]):
            source, target = network.links[link, 0], network.links[link, 1]
            errors[source] += network.link_weights[link] * errors[target]
        for feeder in range(layers[layer, FEEDERS]):
            source, sums = network.feeders[feeder], nothing
            for block in range(start, end, WIDTH):
                place = (first_feeder + feeder) * width + block
                old, error = load(weights, place), load(errors, block)
                sums = multiply_add(old, error, sums)
                store(weights, place, multiply_add(spread(activation, source), error, old))
            errors[source] += total(sums)

    inputs, values = samples.inputs[sample], samples.values[sample]
    for block in range(0, width, WIDTH):
        error = load(errors, block)
        for entry in range(samples.counts[sample]):
            place = inputs[entry] * width + block
            store(weights, place, multiply_add(spread(values, entry), error, load(weights, place)))
