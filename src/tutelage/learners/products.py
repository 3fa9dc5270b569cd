"""Matrix products in float32, for matrices too small to repay a call of BLAS.

Arrays are C-ordered, and a row of a product is a whole number of vectors.
"""

from tutelage.arrays import Singles
from tutelage.jit import kernel
from tutelage.learners.tiles import SQUARE, multiplier, transpose_square
from tutelage.learners.vectors import WIDTH, add, constant, load, multiply_add, store, total
from tutelage.linking import internal

_CACHED = 8192  # how many numbers of a matrix stay in a near cache while another streams by

# A tile needs eight registers of sums to keep two multipliers busy, and twelve leave some slack.
_six_rows, _four_rows, _one_vector = multiplier(6, 1), multiplier(4, 1), multiplier(1, 1)
_four_vectors = multiplier(1, 4)


@internal
def multiply(
    left: Singles, row_step: int, inner_step: int, right: Singles, base: Singles, out: Singles
) -> None:
    """`out = base + left @ right`, where left's entry (i, k) is at `i * row_step + k * inner_step`.

    `base` is `out` itself, one row that stands for all, or has no rows and stands for zeros. If
    `right` and `out` differ in width, the wider one's last columns are left out.
    """
    rows, width, right_width = len(out), out.shape[1], right.shape[1]
    columns, most = min(width, right_width), max(_CACHED // right_width, 32)
    for first in range(0, max(len(right), 1), most):
        depth, row = min(most, len(right) - first), 0
        base_step, has_base = width if len(base) > 1 else 0, len(base)
        while row < rows:
            height = 4 if rows - row in (4, 5, 8) else 6 if rows - row >= 6 else 1
            part, column = (left, row * row_step + first * inner_step, row_step), 0
            while column < columns:
                factors = (right, first * right_width + column, right_width)
                start = (base, row * base_step + column, base_step)
                target = (out, row * width + column, width)
                if height == 6:
                    _six_rows(part, factors, start, target, inner_step, depth, has_base)
                elif height == 4:
                    _four_rows(part, factors, start, target, inner_step, depth, has_base)
                elif column + 4 * WIDTH <= columns:
                    _four_vectors(part, factors, start, target, inner_step, depth, has_base)
                    column += 3 * WIDTH
                else:
                    _one_vector(part, factors, start, target, inner_step, depth, has_base)
                column += WIDTH
            row += height
        base = out


@internal
def multiply_transposed(left: Singles, right: Singles, out: Singles) -> None:
    """`out = left @ right.T`, of any width. Further columns of `right` are left out."""
    width, right_width = left.shape[1], right.shape[1]
    paired = len(out) - len(out) % 2
    for column in range(len(right)):
        for row in range(0, paired, 2):
            one = other = constant(0.0)
            for at in range(0, width, WIDTH):
                shared = load(right, column * right_width + at)
                one = multiply_add(load(left, row * width + at), shared, one)
                other = multiply_add(load(left, (row + 1) * width + at), shared, other)
            out[row, column], out[row + 1, column] = total(one), total(other)
        for row in range(paired, len(out)):
            one = constant(0.0)
            for at in range(0, width, WIDTH):
                shared = load(right, column * right_width + at)
                one = multiply_add(load(left, row * width + at), shared, one)
            out[row, column] = total(one)


@internal
def add_column_sums(source: Singles, target: Singles) -> None:
    """Add every row of `source` to the first of `target`."""
    width, grouped = source.shape[1], len(source) - len(source) % 4
    for column in range(0, width, WIDTH):
        sums = load(target, column)
        for row in range(0, grouped, 4):
            at = row * width + column
            upper = add(load(source, at), load(source, at + width))
            lower = add(load(source, at + 2 * width), load(source, at + 3 * width))
            sums = add(sums, add(upper, lower))
        for row in range(grouped, len(source)):
            sums = add(sums, load(source, row * width + column))
        store(target, column, sums)


@kernel
def transpose(source: Singles, target: Singles) -> None:
    """`target = source.T`, where both sides are whole vectors long."""
    rows, columns = source.shape
    for row in range(0, rows, SQUARE):
        for column in range(0, columns, SQUARE):
            transpose_square(
                (source, row * columns + column, columns), (target, column * rows + row, rows)
            )
