"""How large a plan is, worked out from its calls without following every path."""

import math
from typing import NamedTuple

from tutelage.plans import layout
from tutelage.plans.assembly import Body, Exit


class Extent(NamedTuple):
    """The stacks that can lead from a plan to an action.

    Attributes:
        pairs: How many there are, counting each value of a category.
        exact: False if `pairs` counts a category of unknown range as one, or recursion as none.
        depth, width: The most plans on one and the most numbers bound along one, or fewer if the
            plan is `recursive`.
    """

    pairs: int
    exact: bool
    recursive: bool
    depth: int
    width: int


_ACTION = Extent(1, True, False, 0, 0)
_RECURSION = Extent(0, False, True, 0, 0)


def extent_of(top: Body) -> Extent:
    """Raises AdviceError if calls pass a limit even without recursion."""
    extents: dict[Body | None, Extent] = {None: _ACTION}

    def measure(body: Body, depth: int) -> Extent:
        extents[body] = _RECURSION
        ways = [through(way, depth) for way in body.exits]
        pairs, exact, recursive, depths, widths = zip(
            Extent(0, True, False, 0, 0), *ways, strict=True
        )
        extents[body] = Extent(sum(pairs), all(exact), any(recursive), max(depths) + 1, max(widths))
        return extents[body]

    def through(way: Exit, depth: int) -> Extent:
        below = extents.get(way.callee)
        if depth + (below.depth if below else 1) > layout.DEPTH:
            raise way.form.error(
                f"leads deeper than the limit of {layout.DEPTH} plans.", "Join some of them."
            )
        if below is None:
            assert way.callee
            below = measure(way.callee, depth + 1)
        width = below.width + sum(not binding.category for binding in way.bindings)
        if width > layout.VARIABLES:
            raise way.form.error(
                f"leads to an estimate that passes the limit of {layout.VARIABLES} numbers.",
                "Bind fewer, or start the names of some with `?_`.",
            )
        ranges = [binding.values for binding in way.bindings if binding.category]
        pairs = below.pairs * math.prod(size or 1 for size in ranges)
        exact = below.exact and (all(ranges) or not pairs)
        return Extent(pairs, exact, below.recursive, below.depth, width)

    return measure(top, 1)
