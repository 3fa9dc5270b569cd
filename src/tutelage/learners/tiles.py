"""Small blocks of a matrix that stay in registers: the inner loops of `products`.

A *tile* is some rows of some vectors, and the loops over them are written out as it is compiled.
Instructions take each matrix as a *place*: (array, position, step from one row to the next). As in
`vectors`, positions are unchecked, and these functions exist only inside kernels.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from tutelage.learners.vectors import WIDTH, emit_multiply_add, emit_repeat, instruction

SQUARE = 8  # the side of what `transpose_square` turns over

_IR_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Place:
    """Writes the code that reads and writes a place, `row` steps down and `column` entries on."""

    def __init__(self, context: Any, builder: Any, kind: Any, place: Any):
        array, *numbers = cgutils.unpack_tuple(builder, place)
        position, self._step = (
            context.cast(builder, number, its_kind, types.intp)
            for number, its_kind in zip(numbers, kind.types[1:], strict=True)
        )
        self._builder = builder
        self._start = builder.gep(
            context.make_array(kind[0])(context, builder, array).data, [position]
        )

    def number(self, row: Any, column: Any) -> Any:
        builder = self._builder
        row, column = (cgutils.intp_t(n) if isinstance(n, int) else n for n in (row, column))
        return builder.gep(builder.gep(self._start, [builder.mul(row, self._step)]), [column])

    def read(self, row: Any, column: Any, size: int = WIDTH) -> Any:
        layout = ir.VectorType(ir.FloatType(), size).as_pointer()
        return self._builder.load(self._builder.bitcast(self.number(row, column), layout), align=4)

    def write(self, row: Any, column: Any, vector: Any) -> None:
        address = self._builder.bitcast(self.number(row, column), vector.type.as_pointer())
        self._builder.store(vector, address, align=4)


def _taking(places: list[Any], numbers: int, emit: Callable[..., None]) -> Any:
    """The signature and code of an instruction whose arguments are places, then whole numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        given = (_Place(context, builder, *pair) for pair in zip(places, arguments, strict=False))
        emit(builder, *given, *arguments[len(places) :])

    return types.void(*places, *[types.intp] * numbers), generate


def _shuffle(builder: Any, one: Any, other: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(picks))(picks))


def multiplier(rows: int, vectors: int) -> Callable[..., None]:
    """The instruction `(left, right, base, out, left_step, depth, has_base)` for one shape of tile.

    It writes `out = base + left @ right`, over `depth` columns of `left` that are `left_step`
    apart. `base` is not read unless `has_base`.
    """
    cells = list(product(range(rows), range(0, vectors * WIDTH, WIDTH)))

    def emit(builder: Any, left: Any, right: Any, base: Any, out: Any, *numbers: Any) -> None:
        left_step, depth, has_base = numbers
        sums = {cell: cgutils.alloca_once_value(builder, _IR_VECTOR(None)) for cell in cells}
        with builder.if_then(cgutils.is_true(builder, has_base)):
            for cell in cells:
                builder.store(base.read(*cell), sums[cell])
        with cgutils.for_range(builder, depth) as inner:
            for row, column in cells:
                factor = builder.load(left.number(row, builder.mul(inner.index, left_step)))
                terms = emit_repeat(builder, factor), right.read(inner.index, column)
                total = emit_multiply_add(builder, *terms, builder.load(sums[row, column]))
                builder.store(total, sums[row, column])
        for cell in cells:
            out.write(*cell, builder.load(sums[cell]))

    def typer(_: Any, a: Any, b: Any, base: Any, out: Any, step: Any, depth: Any, has: Any) -> Any:
        return _taking([a, b, base, out], 3, emit)

    return instruction(typer)


@instruction
def transpose_square(_: Any, source: Any, target: Any) -> Any:
    """Write the transpose of `SQUARE` rows of as many numbers."""

    def emit(builder: Any, source: Any, target: Any) -> None:
        rows = [source.read(row, 0, SQUARE) for row in range(SQUARE)]
        # Each round swaps one bit between the numbers of the row and of the column.
        for bit in (4, 2, 1):
            upper = [SQUARE + at - bit if at & bit else at for at in range(SQUARE)]
            lower = [pick + bit for pick in upper]
            rows = [
                _shuffle(builder, rows[row & ~bit], rows[row | bit], lower if row & bit else upper)
                for row in range(SQUARE)
            ]
        for row, vector in enumerate(rows):
            target.write(row, 0, vector)

    return _taking([source, target], 0, emit)
