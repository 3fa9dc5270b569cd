"""Layers of a network, forward and backward, for a batch of any size down to one row.

All arrays are C-ordered float32 with one row per example, and `d_x` is the loss's gradient with
respect to `x`. Gradients of weights accumulate; everything else is overwritten.

A *layer* has a multiple of `WIDTH` outputs. Its weights are a row of biases, then a row per input.
A *head* has any number of outputs and reads a layer's. Its weights are a row per output: a weight
per input, the bias, and padding to `WIDTH` more than the inputs.
"""

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Singles
from tutelage.jit import kernel
from tutelage.learners.products import add_column_sums, multiply, multiply_transposed, transpose
from tutelage.learners.vectors import WIDTH, add, load, store
from tutelage.linking import separate


@kernel
def layer_forward(x: Singles, weights: Singles, y: Singles) -> None:
    """`y = x @ weights + biases`. Rows of `weights` beyond those for `x` are left to labels."""
    inputs = x.shape[1]
    multiply(x, inputs, 1, weights[1 : 1 + inputs], weights[:1], y)


@kernel
def layer_gradient(x: Singles, d_y: Singles, d_weights: Singles) -> None:
    """Add the gradient of `layer_forward`'s weights and biases."""
    inputs = x.shape[1]
    add_column_sums(d_y, d_weights)
    multiply(x, 1, inputs, d_y, d_weights[1 : 1 + inputs], d_weights[1 : 1 + inputs])


@separate
def layer_backward(weights: Singles, d_y: Singles, d_x: Singles, scratch: Singles) -> None:
    """Find `d_x`, for a layer that reads another. `scratch` has the shape (outputs, inputs)."""
    outputs, inputs = scratch.shape
    transpose(weights[1 : 1 + inputs], scratch)
    multiply(d_y, outputs, 1, scratch, d_x[:0], d_x)


@kernel
def labels_forward(labels: NDArray[np.int32], weights: Singles, y: Singles) -> None:
    """Add one-hot inputs to `layer_forward`'s result: each label names a row of `weights`.

    A label of 0 stands for none.
    """
    for row in range(len(y)):
        for column in range(labels.shape[1]):
            if labels[row, column]:
                _add_row(weights, int(labels[row, column]), y, row)


@kernel
def labels_gradient(labels: NDArray[np.int32], d_y: Singles, d_weights: Singles) -> None:
    """Add the gradient of `labels_forward`'s weights."""
    for row in range(len(d_y)):
        for column in range(labels.shape[1]):
            if labels[row, column]:
                _add_row(d_y, row, d_weights, int(labels[row, column]))


@kernel
def _add_row(source: Singles, source_row: int, target: Singles, target_row: int) -> None:
    width = source.shape[1]
    for column in range(0, width, WIDTH):
        at, addend = target_row * width + column, load(source, source_row * width + column)
        store(target, at, add(load(target, at), addend))


@kernel
def head_forward(x: Singles, weights: Singles, y: Singles) -> None:
    """`y = x @ weights.T + biases`."""
    multiply_transposed(x, weights, y)
    for output in range(len(weights)):
        bias = weights[output, x.shape[1]]
        for row in range(len(y)):
            y[row, output] += bias


@separate
def head_backward(
    x: Singles, weights: Singles, d_y: Singles, d_weights: Singles, d_x: Singles
) -> None:
    """Add the gradient of a head's weights, and find `d_x`."""
    outputs = len(weights)
    multiply(d_y, outputs, 1, weights, d_x[:0], d_x)
    multiply(d_y, 1, outputs, x[: len(d_y)], d_weights, d_weights)
    for output in range(outputs):
        slope = np.float32(0)
        for row in range(len(d_y)):
            slope += d_y[row, output]
        d_weights[output, x.shape[1]] += slope
