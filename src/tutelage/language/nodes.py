"""Checked expressions: a graph of single numbers, with what is known about each.

A node's key is a digest of its meaning. Equal expressions therefore have equal keys in every book
and every process, which is what shares units and lets learners keep their weights.

Operations, besides the arithmetic in `bounds.UFUNCS`:

    constant, obs, info, suggested    `data` is the number, or says which input
    last, waited                      the last action of a component; steps since a slot was taken
    previous, since                   the argument a step ago; steps since it held
    latch                             the first argument when the second last held, or 0
    sum, min, max, argmin, argmax     of any number of arguments
    pick                              the argument that the first one numbers
    position                          an index into `data` entries, counted from the front
    and, or, not, true, fuzzy         conditions, as are `greater`, `greater_equal` and `equal`
    term, before                      the term named by `data`; its argument a step ago
"""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import product
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from tutelage.language.bounds import CONDITIONS, UFUNCS, Bounds, bounds_of

T = TypeVar("T")

LONG_AGO = 1_000_000  # the steps since something that has not happened


class Node:
    """One number. Conditions are 0 or 1; `inferred` ones rest on a term, and have no number."""

    __slots__ = ("args", "bounds", "data", "inferred", "key", "op", "single")

    def __init__(
        self,
        op: str,
        args: Sequence["Node"] = (),
        data: Any = None,
        bounds: Bounds | None = None,
        single: bool = False,
    ):
        self.op, self.args, self.data, self.single = op, tuple(args), data, single
        self.key: str = digest(op, repr(data), *[arg.key for arg in args])
        self.bounds: Bounds = bounds or bounds_of(op, [arg.bounds for arg in args])
        self.inferred: bool = op in ("term", "before") or any(arg.inferred for arg in args)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.key == other.key

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    @property
    def is_condition(self) -> bool:
        return self.op in CONDITIONS


def digest(*parts: str) -> str:
    return blake2b(" ".join(parts).encode(), digest_size=12).hexdigest()


def constant(value: float) -> Node:
    value = float(value) + 0.0  # no negative zero
    return Node("constant", (), value, Bounds(value, value, value.is_integer()))


FALSE, TRUE = constant(0), constant(1)


def apply(op: str, *args: Node) -> Node:
    """The operation on `args`, worked out now if they are constants and it has an answer."""
    if op in UFUNCS and all(arg.is_constant for arg in args):
        with np.errstate(all="ignore"):
            value = float(UFUNCS[op](*[arg.data for arg in args]))
        if math.isfinite(value):
            return constant(value)
    if op in ("sum", "min", "max") and len(args) == 1:
        return args[0]
    if op in ("sum", "min", "max", "argmin", "argmax") and all(arg.is_constant for arg in args):
        with np.errstate(all="ignore"):
            return constant(getattr(np, op)([arg.data for arg in args]))
    copies = op in ("negative", "abs", "min", "max", "pick", "previous")
    sources = args[1:] if op == "pick" else args
    return Node(op, args, single=copies and all(arg.single for arg in sources))


def compare(sign: str, left: Node, right: Node) -> Node:
    left, right = _capped(left, right), _capped(right, left)
    if sign in ("==", "!="):
        pairs = product(_readings(left, right), _readings(right, left))
        equal = some(*[apply("equal", *sorted(pair, key=attrgetter("key"))) for pair in pairs])
        return equal if sign == "==" else negation(equal)
    if sign in ("<", "<="):
        left, right = right, left
    strict = sign in ("<", ">")
    lefts, rights = _readings(left, right), _readings(right, left)
    left, right = (lefts[0], rights[-1]) if strict else (lefts[-1], rights[0])
    # A boundary halfway between whole numbers means the same, and survives being nudged.
    if left.bounds.whole and right.bounds.whole:
        if left.is_constant and abs(left.data) < 2**51:
            return apply("greater", constant(left.data + (-0.5 if strict else 0.5)), right)
        if right.is_constant and abs(right.data) < 2**51:
            return apply("greater", left, constant(right.data + (0.5 if strict else -0.5)))
        gap = apply("subtract", left, right)
        return apply("greater", gap, constant(0.5 if strict else -0.5))
    return apply("greater" if strict else "greater_equal", left, right)


def _readings(node: Node, other: Node) -> list[Node]:
    """The numbers that count as `node` beside `other`, in order: a float32's 0.1 is 0.1 too."""
    if node.is_constant and other.single and 1e-30 < abs(node.data) < 1e30:
        return [constant(value) for value in sorted({node.data, float(np.float32(node.data))})]
    return [node]


def _capped(node: Node, other: Node) -> Node:
    """A count of steps that compares with `other` as `node` does, without a margin of a million."""
    if node.op in ("waited", "since") and other.is_constant:
        return apply("min", node, constant(math.ceil(2 * min(abs(other.data), LONG_AGO)) + 2))
    return node


def truth(node: Node) -> Node:
    """The condition that `node` is not zero."""
    if node.is_constant:
        return TRUE if node.data else FALSE
    return node if node.is_condition else Node("true", [node])


def negation(node: Node) -> Node:
    node = truth(node)
    if node.is_constant:
        return FALSE if node.data else TRUE
    return node.args[0] if node.op == "not" else Node("not", [node])


def every(*nodes: Node) -> Node:
    return _junction("and", nodes, neutral=TRUE, decisive=FALSE)


def some(*nodes: Node) -> Node:
    return _junction("or", nodes, neutral=FALSE, decisive=TRUE)


def _junction(op: str, nodes: Iterable[Node], neutral: Node, decisive: Node) -> Node:
    args = {condition.key: condition for condition in map(truth, nodes)}
    args.pop(neutral.key, None)
    if decisive.key in args or not args:
        return decisive if args else neutral
    ordered = [args[key] for key in sorted(args)]
    return ordered[0] if len(ordered) == 1 else Node(op, ordered)


def select(condition: Node, yes: Node, no: Node) -> Node:
    condition = truth(condition)
    if condition.is_constant:
        return yes if condition.data else no
    return apply("pick", condition, no, yes)


def term(name: str) -> Node:
    return Node("term", (), name)


def before(condition: Node) -> Node:
    return Node("before", [condition])


def in_order(
    root: T, done: Container[T], inputs: Callable[[T], Iterable[T]] = attrgetter("args")
) -> Iterator[T]:
    """The nodes that `root` needs, then `root`, without recursion.

    The caller adds each to `done` before taking the next, so none comes twice.
    """
    stack = [] if root in done else [(root, iter(inputs(root)))]
    while stack:
        for node in stack[-1][1]:
            if node not in done:
                stack.append((node, iter(inputs(node))))
                break
        else:
            yield stack.pop()[0]
