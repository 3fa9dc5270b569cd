"""Conditions that can be edited, tested on recorded states, and written as advice."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from tutelage.arrays import Bools, Doubles
from tutelage.language.nodes import Node

_COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MOVED = 0.25  # the length that a changed number counts as, where a new term counts as 1


@dataclass(frozen=True)
class Quantity:
    """A number that advice can mention. Under a direction macro it has a node for each rule."""

    nodes: tuple[Node, ...]
    text: str = field(compare=False)

    @property
    def whole(self) -> bool:
        return all(node.bounds.whole for node in self.nodes)


Values = Callable[[Quantity], Doubles]  # a row for each node, and a column for each state
Terms = tuple[tuple[float, Quantity], ...]


@dataclass(frozen=True)
class Fact:
    """A condition that is taken as it stands, such as a term or a fuzzy phrase."""

    quantity: Quantity
    written: bool = False  # whether the user put it where it is

    def holds(self, values: Values) -> Bools:
        return np.not_equal(values(self.quantity), 0)

    @property
    def length(self) -> float:
        return 0 if self.written else 1

    def __str__(self) -> str:
        return self.quantity.text


@dataclass(frozen=True)
class Comparison:
    """A weighted sum against a threshold.

    Attributes:
        origin: The user's comparison that this one was made from.
        spelling: How the user wrote it, while it is unchanged.
    """

    terms: Terms
    sign: str
    threshold: float
    origin: "Comparison | None" = None
    spelling: str | None = None

    @property
    def written(self) -> "Comparison | None":
        return self if self.spelling else self.origin

    def changed(self, terms: Terms, threshold: float) -> "Comparison":
        for known in (self, self.origin):
            if known and (terms, threshold) == (known.terms, known.threshold):
                return known
        return Comparison(terms, self.sign, threshold, self.written)

    def shortenings(self) -> Iterator["Comparison"]:
        """Without one of the terms that were added, in every way."""
        for index in range(len(self.written.terms) if self.written else 1, len(self.terms)):
            yield self.changed(self.terms[:index] + self.terms[index + 1 :], self.threshold)

    def total(self, values: Values) -> Doubles:
        return reduce(np.add, (weight * values(quantity) for weight, quantity in self.terms))

    def holds(self, values: Values) -> Bools:
        truth: Bools = _COMPARE[self.sign](self.total(values), self.threshold)
        return truth

    @property
    def length(self) -> float:
        if self.origin:
            return len(self.terms) - len(self.origin.terms) + _MOVED
        return 0 if self.spelling else len(self.terms)

    def __str__(self) -> str:
        if self.spelling:
            return self.spelling
        parts = (
            f"{'-' if weight < 0 else '+'} {f'{number(abs(weight))} * ' * (abs(weight) != 1)}"
            f"{quantity.text}"
            for weight, quantity in self.terms
        )
        total = " ".join(parts)
        return f"{'-' * (total[0] == '-')}{total[2:]} {self.sign} {number(self.threshold)}"


@dataclass(frozen=True)
class Not:
    part: "Formula"

    def holds(self, values: Values) -> Bools:
        return ~self.part.holds(values)

    def __str__(self) -> str:
        text = str(self.part)
        return f"NOT {text}" if text.isidentifier() else f"NOT ({text})"


@dataclass(frozen=True)
class Junction:
    """`word` is AND or OR. With no parts, the first is true and the second false."""

    word: str
    parts: tuple["Formula", ...]

    def holds(self, values: Values) -> Bools:
        combine = np.logical_and if self.word == "AND" else np.logical_or
        neutral = np.full((1, 1), self.word == "AND")
        return reduce(combine, (part.holds(values) for part in self.parts), neutral)

    def __str__(self) -> str:
        texts = (f"({part})" if isinstance(part, Junction) else str(part) for part in self.parts)
        return f" {self.word} ".join(texts) or ("TRUE" if self.word == "AND" else "FALSE")


Atom = Fact | Comparison
Formula = Atom | Not | Junction
Path = tuple[int, ...]  # from a formula down to one of its parts

TRUE, FALSE = Junction("AND", ()), Junction("OR", ())


def number(value: float) -> str:
    return f"{value + 0.0:.12g}"


def join(word: str, *parts: Formula) -> Formula:
    """The junction of `parts`, with no needless nesting."""
    nested = (p.parts if isinstance(p, Junction) and p.word == word else (p,) for p in parts)
    flat = tuple(dict.fromkeys(part for group in nested for part in group))
    return flat[0] if len(flat) == 1 else Junction(word, flat)


def negate(formula: Formula) -> Formula:
    if isinstance(formula, Comparison) and not formula.written:
        return replace(formula, sign=_OPPOSITE[formula.sign])
    return formula.part if isinstance(formula, Not) else Not(formula)


def borrowed(atom: Atom) -> Atom:
    """The same test, for use where the user did not write it."""
    if isinstance(atom, Fact):
        return Fact(atom.quantity)
    return Comparison(atom.terms, atom.sign, atom.threshold)


def parts_of(formula: Formula, path: Path = ()) -> Iterator[tuple[Path, Formula]]:
    """The formula and everything in it."""
    yield path, formula
    if isinstance(formula, Not | Junction):
        inner = (formula.part,) if isinstance(formula, Not) else formula.parts
        for index, part in enumerate(inner):
            yield from parts_of(part, (*path, index))


def atoms_of(formula: Formula) -> list[Atom]:
    return [part for _, part in parts_of(formula) if isinstance(part, Atom)]


def replaced(formula: Formula, path: Path, new: Formula) -> Formula:
    if not path:
        return new
    if isinstance(formula, Not):
        return Not(replaced(formula.part, path[1:], new))
    assert isinstance(formula, Junction)
    parts = list(formula.parts)
    parts[path[0]] = replaced(parts[path[0]], path[1:], new)
    return Junction(formula.word, tuple(parts))


def shortenings(formula: Formula) -> Iterator[Formula]:
    """The formula with one part of one of its junctions left out, in every way."""
    if isinstance(formula, Not):
        yield from map(negate, shortenings(formula.part))
    elif isinstance(formula, Junction):
        for index, part in enumerate(formula.parts):
            before, after = formula.parts[:index], formula.parts[index + 1 :]
            yield join(formula.word, *before, *after)
            for shorter in shortenings(part):
                yield join(formula.word, *before, shorter, *after)
