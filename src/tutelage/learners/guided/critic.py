"""The value of each action: a duelling network (Wang et al., 2016) of two normalised ReLU layers.

Output 0 is the state's value, and output 1 + s is slot s's advantage over the mean of its
component. An action's value is the state's plus the advantages of its slots. Scaling each layer to
unit length keeps values bounded in states that were never seen, however often steps are reused.
The advantages of a continuous component's levels are blended with their neighbours', so that a step
at one level teaches the others too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutelage.arrays import Doubles, Ints, Singles
from tutelage.jit import kernel, vector_kernel
from tutelage.learners.dense import (
    head_backward,
    head_forward,
    labels_forward,
    labels_gradient,
    layer_backward,
    layer_forward,
    layer_gradient,
)
from tutelage.learners.encoder import Encoding, Labels
from tutelage.learners.network import HEAD, Networks, new_networks
from tutelage.learners.parameters import GRADIENT, WEIGHTS, block_of, matrix
from tutelage.learners.vectors import (
    WIDTH,
    aligned_zeros,
    at_least,
    constant,
    load,
    multiply_add,
    spread,
    store,
    times,
    total,
)
from tutelage.linking import separate
from tutelage.schema import Component

# Entries of `Critic.scale`. Outputs are in deviations from the centre.
CENTRE = 0
SPREAD = 1  # zero until there has been something to learn

_REACH = 0.25  # of a continuous component's range, over which advantages vary together
_OWN_SHARE = 0.1  # of a level's variance is its own, so that a threshold can still be learned


class Critic(NamedTuple):
    network: Networks
    first_slots: Ints
    average: Singles  # of the recent weights; it plays more steadily than the newest
    scale: Doubles
    lengths: Singles  # scratch: per layer and row, the factor that normalised it
    blended: Ints  # the first output of each continuous component
    blend: Singles  # a symmetric matrix from levels to levels, then a row of scratch


def new_critic(
    encoding: Encoding,
    first_slots: tuple[int, ...],
    hidden: int,
    batch: int,
    components: Sequence[Component] = (),
) -> Critic:
    """A zeroed critic for up to `batch` states at a time."""
    network = new_networks(encoding, hidden, [1 + first_slots[-1]], batch)
    average = aligned_zeros(network.parameters.shape[1])
    ranged = {
        1 + first: c.size
        for first, c in zip(first_slots, components, strict=False)
        if c.interval and c.size > 1
    }
    blending = np.array(list(ranged), np.int64), _blend(max(ranged.values(), default=0))
    return Critic(
        network, np.array(first_slots), average, np.zeros(2), aligned_zeros(2, batch), *blending
    )


def _blend(levels: int) -> Singles:
    """The square root of the covariance that advantages are expected to have."""
    places = np.linspace(0, 1, levels) / _REACH
    shared = np.exp(-(np.subtract.outer(places, places) ** 2) / 2)
    variances, axes = np.linalg.eigh((1 - _OWN_SHARE) * shared + _OWN_SHARE * np.eye(levels))
    return np.vstack([axes * np.sqrt(variances) @ axes.T, np.zeros(levels)]).astype(np.float32)


def randomise(critic: Critic, encoding: Encoding, generator: np.random.Generator) -> None:
    """Draw the layers' first weights. The head stays at zero, so no action is favoured."""
    parameters, amounts = critic.network.parameters, len(encoding.amount_keys)
    first, second, _ = (block_of(parameters, block)[WEIGHTS] for block in critic.network.blocks[0])
    first[:] = generator.normal(size=first.shape)
    first[0] *= 0.5
    first[1 : 1 + amounts] *= 2.5 / math.sqrt(max(amounts, 1))
    first[1 + amounts :] *= 0.05
    second[1:] = generator.normal(0, 1 / math.sqrt(second.shape[1]), second[1:].shape)
    critic.average[:] = parameters[WEIGHTS]


@separate
def forward(
    critic: Critic, weights: Singles, amounts: Singles, labels: Labels, out: Singles
) -> None:
    """Run the network on a batch, with its newest weights or its average."""
    blocks, rows = critic.network.blocks[0], len(out)
    first, second = critic.network.activity[0][:rows], critic.network.activity[1][:rows]
    entrance = matrix(weights, blocks[0])
    layer_forward(amounts, entrance, first)
    labels_forward(labels, entrance, first)
    _activate(first, critic.lengths[0])
    layer_forward(first, matrix(weights, blocks[1]), second)
    _activate(second, critic.lengths[1])
    head_forward(second, matrix(weights, blocks[HEAD]), out)
    _smooth(critic.blended, critic.blend, out)
    _centre(critic.first_slots, out)


@separate
def backward(critic: Critic, amounts: Singles, labels: Labels, d_out: Singles) -> None:
    """Add the gradient for the batch that `forward` ran last. This overwrites `d_out`."""
    network = critic.network
    weights, gradient = network.parameters[WEIGHTS], network.parameters[GRADIENT]
    blocks, rows = network.blocks[0], len(d_out)
    first, second = network.activity[0][:rows], network.activity[1][:rows]
    d_first, d_second = network.activity[2][:rows], network.activity[3][:rows]
    _centre(critic.first_slots, d_out)
    _smooth(critic.blended, critic.blend, d_out)
    head = blocks[HEAD]
    head_backward(second, matrix(weights, head), d_out, matrix(gradient, head), d_second)
    _activate_backward(second, critic.lengths[1], d_second)
    layer_gradient(first, d_second, matrix(gradient, blocks[1]))
    layer_backward(matrix(weights, blocks[1]), d_second, d_first, network.transposed)
    _activate_backward(first, critic.lengths[0], d_first)
    d_entrance = matrix(gradient, blocks[0])
    layer_gradient(amounts, d_first, d_entrance)
    labels_gradient(labels, d_first, d_entrance)


@kernel
def _activate(layer: Singles, lengths: Singles) -> None:
    """ReLU, then scale each row to a mean square of a half."""
    (rows, width), zero = layer.shape, constant(0.0)
    for row in range(rows):
        squares = zero
        for at in range(row * width, (row + 1) * width, WIDTH):
            active = at_least(load(layer, at), zero)
            squares = multiply_add(active, active, squares)
        lengths[row] = total(squares)
    for row in range(rows):  # apart, so that the roots are taken in vectors too
        square = np.float32(2 / width) * lengths[row] + np.float32(1e-5)
        lengths[row] = np.float32(1) / np.sqrt(square)
    for row in range(rows):
        for at in range(row * width, (row + 1) * width, WIDTH):
            store(layer, at, times(at_least(load(layer, at), zero), spread(lengths, row)))


@vector_kernel
def _activate_backward(layer: Singles, lengths: Singles, d_layer: Singles) -> None:
    for row in range(len(layer)):
        along, factor = np.float32(0), lengths[row]
        for unit in range(layer.shape[1]):
            along += d_layer[row, unit] * layer[row, unit]
        along *= np.float32(2 / layer.shape[1])
        for unit in range(layer.shape[1]):
            slope = factor * (d_layer[row, unit] - along * layer[row, unit])
            d_layer[row, unit] = slope if layer[row, unit] > 0 else np.float32(0)


@vector_kernel
def _smooth(blended: Ints, blend: Singles, out: Singles) -> None:
    levels = blend.shape[1]
    for first in blended:
        for row in range(len(out)):
            for level in range(levels):
                mixture = np.float32(0)
                for other in range(levels):
                    mixture += blend[level, other] * out[row, np.uintp(first + other)]
                blend[levels, level] = mixture
            for level in range(levels):
                out[row, np.uintp(first + level)] = blend[levels, level]


@kernel
def _centre(first_slots: Ints, out: Singles) -> None:
    for row in range(len(out)):
        for component in range(len(first_slots) - 1):
            first, end = (
                np.uintp(1 + first_slots[component]),
                np.uintp(1 + first_slots[component + 1]),
            )
            mean = np.float32(0)
            for output in range(first, end):
                mean += out[row, output]
            mean /= np.float32(end - first)
            for output in range(first, end):
                out[row, output] -= mean


@kernel
def rescale(critic: Critic, centre: float, deviation: float) -> None:
    """Change the outputs' scale and keep their meaning, as PopArt does (van Hasselt, 2016)."""
    scale, network = critic.scale, critic.network
    if scale[SPREAD] > 0:
        for weights in (network.parameters[WEIGHTS], critic.average):
            head = matrix(weights, network.blocks[0][HEAD])
            for output in range(len(head)):
                for unit in range(head.shape[1]):
                    head[output, unit] *= scale[SPREAD] / deviation
            head[0, len(network.transposed)] += (scale[CENTRE] - centre) / deviation
    scale[CENTRE], scale[SPREAD] = centre, deviation


@vector_kernel
def update_average(critic: Critic, share: float) -> None:
    """Move the average a `share` of the way to the newest weights."""
    average, weights, step = critic.average, critic.network.parameters[WEIGHTS], np.float32(share)
    for at in range(len(average)):
        average[at] += step * (weights[at] - average[at])
