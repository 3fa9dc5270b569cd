"""Networks of two tanh layers and a head, over encoded states."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutelage.arrays import Ints, Singles
from tutelage.learners.activations import tanh, tanh_backward
from tutelage.learners.carry import carry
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
from tutelage.learners.parameters import GRADIENT, WEIGHTS, block_of, matrix, new_parameters
from tutelage.learners.vectors import WIDTH, aligned_zeros
from tutelage.linking import separate

HEAD = 2  # the last of a network's three blocks


class Networks(NamedTuple):
    """Several networks that read the same inputs and share one optimiser."""

    parameters: Singles
    blocks: Ints  # per network, its three blocks
    activity: Singles  # scratch: both layers' outputs for a batch, then their gradients
    transposed: Singles  # scratch


def new_networks(encoding: Encoding, hidden: int, outputs: Sequence[int], batch: int) -> Networks:
    """Zeroed networks, one for each number of `outputs`, for up to `batch` states at a time."""
    layers = [(len(encoding.row_keys), hidden), (1 + hidden, hidden)]
    parameters, blocks = new_parameters(
        shape for size in outputs for shape in (*layers, (size, hidden + WIDTH))
    )
    activity, transposed = aligned_zeros(4, batch, hidden), aligned_zeros(hidden, hidden)
    return Networks(parameters, blocks.reshape(-1, 3, 3), activity, transposed)


def randomise(networks: Networks, encoding: Encoding, generator: np.random.Generator) -> None:
    """Draw first weights that keep the signal's size from layer to layer. Outputs start near 0."""
    hidden = len(networks.transposed)
    active = max(len(encoding.amount_keys) + len(encoding.label_keys), hidden)
    for blocks in networks.blocks:
        first, second, head = (block_of(networks.parameters, block)[WEIGHTS] for block in blocks)
        first[1:] = generator.normal(0, math.sqrt(2 / active), first[1:].shape)
        second[1:] = math.sqrt(2) * np.linalg.qr(generator.normal(size=(hidden, hidden))).Q
        head[:, :hidden] = generator.normal(0, 0.01 / math.sqrt(hidden), (len(head), hidden))


def inherit(networks: Networks, encoding: Encoding, old: Networks, old_encoding: Encoding) -> None:
    """Take over the weights of `old`. Inputs that it did not have keep their zero weights."""
    for blocks, old_blocks in zip(networks.blocks, old.blocks, strict=True):
        first, second, head = (block_of(networks.parameters, block) for block in blocks)
        old_first, second[:], head[:] = (block_of(old.parameters, block) for block in old_blocks)
        carry(old_first, first, old_encoding.row_keys, encoding.row_keys, axis=1)


@separate
def forward(networks: Networks, which: int, amounts: Singles, labels: Labels, out: Singles) -> None:
    """Run one network on a batch."""
    weights, blocks, rows = networks.parameters[WEIGHTS], networks.blocks[which], len(out)
    first, second = networks.activity[0][:rows], networks.activity[1][:rows]
    entrance = matrix(weights, blocks[0])
    layer_forward(amounts, entrance, first)
    labels_forward(labels, entrance, first)
    tanh(first)
    layer_forward(first, matrix(weights, blocks[1]), second)
    tanh(second)
    head_forward(second, matrix(weights, blocks[HEAD]), out)


@separate
def backward(
    networks: Networks, which: int, amounts: Singles, labels: Labels, d_out: Singles
) -> None:
    """Add the gradient for the batch that `forward` ran last."""
    weights, gradient = networks.parameters[WEIGHTS], networks.parameters[GRADIENT]
    blocks, rows = networks.blocks[which], len(d_out)
    first, second = networks.activity[0][:rows], networks.activity[1][:rows]
    d_first, d_second = networks.activity[2][:rows], networks.activity[3][:rows]
    head = blocks[HEAD]
    head_backward(second, matrix(weights, head), d_out, matrix(gradient, head), d_second)
    tanh_backward(second, d_second)
    layer_gradient(first, d_second, matrix(gradient, blocks[1]))
    layer_backward(matrix(weights, blocks[1]), d_second, d_first, networks.transposed)
    tanh_backward(first, d_first)
    d_entrance = matrix(gradient, blocks[0])
    layer_gradient(amounts, d_first, d_entrance)
    labels_gradient(labels, d_first, d_entrance)
