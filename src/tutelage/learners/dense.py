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
from tutelage.learners.vectors import WIDTH, constant, load, multiply_add, spread, store, total
from tutelage.linking import internal, separate

_CACHED = 4096  # how many numbers of a matrix stay in the fastest cache while another streams by


@internal
def _add_product(
    left: Singles, row_step: int, inner_step: int, right: Singles, out: Singles
) -> None:
    """`out += left @ right`, where left's entry (i, k) is at `i * row_step + k * inner_step`."""
    rows, columns = out.shape
    tiled = rows - rows % 4
    depth = max(_CACHED // columns, 16)
    for first in range(0, len(right), depth):
        last = min(first + depth, len(right))
        # Four rows at a time: enough independent sums to keep both multipliers busy.
        for row in range(0, tiled, 4):
            for column in range(0, columns, WIDTH):
                at = row * columns + column
                a, b = load(out, at), load(out, at + columns)
                c, d = load(out, at + 2 * columns), load(out, at + 3 * columns)
                for inner in range(first, last):
                    shared = load(right, inner * columns + column)
                    entry = row * row_step + inner * inner_step
                    a = multiply_add(spread(left, entry), shared, a)
                    b = multiply_add(spread(left, entry + row_step), shared, b)
                    c = multiply_add(spread(left, entry + 2 * row_step), shared, c)
                    d = multiply_add(spread(left, entry + 3 * row_step), shared, d)
                store(out, at, a)
                store(out, at + columns, b)
                store(out, at + 2 * columns, c)
                store(out, at + 3 * columns, d)
        for row in range(tiled, rows):
            for column in range(0, columns, WIDTH):
                a = load(out, row * columns + column)
                for inner in range(first, last):
                    factor = spread(left, row * row_step + inner * inner_step)
                    a = multiply_add(factor, load(right, inner * columns + column), a)
                store(out, row * columns + column, a)


@kernel
def _add_row(
    factor: float, source: Singles, source_row: int, target: Singles, target_row: int
) -> None:
    """`target[target_row] += factor * source[source_row]`, as far as the shorter row goes."""
    start, target_start = source_row * source.shape[1], target_row * target.shape[1]
    for column in range(0, min(source.shape[1], target.shape[1]), WIDTH):
        at = target_start + column
        addend = load(target, at)
        store(target, at, multiply_add(constant(factor), load(source, start + column), addend))


@kernel
def _clear(array: Singles) -> None:
    for at in range(0, array.size, WIDTH):
        store(array, at, constant(0.0))


@kernel
def layer_forward(x: Singles, weights: Singles, y: Singles) -> None:
    """`y = x @ weights + biases`. Rows of `weights` beyond those for `x` are left to labels."""
    inputs, width = x.shape[1], y.shape[1]
    for row in range(len(y)):
        for column in range(0, width, WIDTH):
            store(y, row * width + column, load(weights, column))
    _add_product(x, inputs, 1, weights[1 : 1 + inputs], y)


@kernel
def layer_gradient(x: Singles, d_y: Singles, d_weights: Singles) -> None:
    """Add the gradient of `layer_forward`'s weights and biases."""
    inputs = x.shape[1]
    for row in range(len(d_y)):
        _add_row(1.0, d_y, row, d_weights, 0)
    _add_product(x, 1, inputs, d_y, d_weights[1 : 1 + inputs])


@separate
def layer_backward(weights: Singles, d_y: Singles, d_x: Singles, scratch: Singles) -> None:
    """Find `d_x`, for a layer that reads another. `scratch` has the shape (outputs, inputs)."""
    outputs, inputs = scratch.shape
    for first in range(0, inputs, WIDTH):
        for output in range(outputs):
            for offset in range(WIDTH):
                column = np.uintp(first + offset)
                scratch[output, column] = weights[column + np.uintp(1), output]
    _clear(d_x)
    _add_product(d_y, outputs, 1, scratch, d_x)


@kernel
def labels_forward(labels: NDArray[np.int32], weights: Singles, y: Singles) -> None:
    """Add one-hot inputs to `layer_forward`'s result: each label names a row of `weights`.

    A label of 0 stands for none.
    """
    for row in range(len(y)):
        for column in range(labels.shape[1]):
            if labels[row, column]:
                _add_row(1.0, weights, int(labels[row, column]), y, row)


@kernel
def labels_gradient(labels: NDArray[np.int32], d_y: Singles, d_weights: Singles) -> None:
    """Add the gradient of `labels_forward`'s weights."""
    for row in range(len(d_y)):
        for column in range(labels.shape[1]):
            if labels[row, column]:
                _add_row(1.0, d_y, row, d_weights, int(labels[row, column]))


@kernel
def head_forward(x: Singles, weights: Singles, y: Singles) -> None:
    """`y = x @ weights.T + biases`."""
    inputs = x.shape[1]
    for row in range(len(y)):
        for output in range(len(weights)):
            start, sums = output * weights.shape[1], constant(0.0)
            for at in range(0, inputs, WIDTH):
                sums = multiply_add(load(x, row * inputs + at), load(weights, start + at), sums)
            y[row, output] = total(sums) + weights[output, inputs]


@separate
def head_backward(
    x: Singles, weights: Singles, d_y: Singles, d_weights: Singles, d_x: Singles
) -> None:
    """Add the gradient of a head's weights, and find `d_x`. Zeros in `d_y` cost almost nothing."""
    _clear(d_x)
    for row in range(len(d_y)):
        for output in range(len(weights)):
            slope = d_y[row, output]
            if slope != 0:
                _add_row(slope, x, row, d_weights, output)
                _add_row(slope, weights, output, d_x, row)
                d_weights[output, x.shape[1]] += slope
