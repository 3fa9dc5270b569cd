"""How often each rule has applied and been followed."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tutelage.arrays import Arrays
from tutelage.circuit.wiring import Wiring
from tutelage.learners.carry import carry, overwrite
from tutelage.stepping.counting import (
    APPLIED,
    COLUMNS,
    EARLY,
    FIRST_FEW,
    FOLLOWED,
    LATEST,
    SHIFT,
    SPANS,
    Counters,
)


@dataclass(frozen=True)
class Usage:
    """What training has made of one rule, as it was written.

    The shares are None until the rule has applied, and for a rule that names no action.

    Attributes:
        applied: The training steps on which its condition held.
        followed: The share of those on which the action taken was as it advised.
        early: That share over its first 200 applications.
        lately: That share over about the latest tenth of them, and at least 200.
        course: That share over each span of applications, with the step at which the span ended.
        counted_from: The step at which it arrived, unless the run is older than its counts.
    """

    name: str
    applied: int
    followed: float | None
    early: float | None
    lately: float | None
    course: tuple[tuple[int, float], ...]
    counted_from: int


class Ledger:
    """The counts of one body of advice, a row for each rule of its book. Blank, it counts none."""

    def __init__(self, wiring: Wiring, step: int = 0, *, blank: bool = False):
        self.rules = () if blank else wiring.book.rules
        bounds = np.arange(len(self.rules) + 1)
        self.counters = Counters(
            np.zeros((len(self.rules), COLUMNS), np.int64),
            np.zeros((len(self.rules), SPANS, 2), np.int64),
            np.searchsorted(wiring.circuit.votes.rule, bounds),
            np.searchsorted(wiring.triggers[:, 0], bounds),
            wiring.triggers[:, 1:].flatten().reshape(-1, 2),
            np.array([step]),
            np.zeros(len(wiring.book.schema.components), np.int64),
            np.full(len(self.rules), step),
        )

    def inherit(self, old: "Ledger") -> None:
        """Keep the counts of the rules that `old` had too."""
        keys = [rule.identity for rule in old.rules], [rule.identity for rule in self.rules]
        for name, array in self.arrays().items():
            carry(old.arrays()[name], array, *keys)

    def usage(self, index: int) -> Usage:
        rule, row = self.rules[index], self.counters.rows[index].tolist()
        applied, width, start = row[APPLIED], 1 << row[SHIFT], self.counters.starts.item(index)
        if not (applied and rule.conclusions):
            return Usage(rule.label, applied, None, None, None, (), start)
        sizes = [min(width, applied - before) for before in range(0, applied, width)]
        marks = [*self.counters.marks[index, : len(sizes) - 1].tolist(), row[FOLLOWED : LATEST + 1]]
        totals, ends = zip(*marks, strict=True)
        followed = [after - before for before, after in pairwise((0, *totals))]
        latest = 2 + FIRST_FEW // width
        return Usage(
            rule.label,
            applied,
            row[FOLLOWED] / applied,
            row[EARLY] / min(applied, FIRST_FEW),
            sum(followed[-latest:]) / sum(sizes[-latest:]),
            tuple((end, n / size) for end, n, size in zip(ends, followed, sizes, strict=True)),
            start,
        )

    def arrays(self) -> Arrays:
        return {
            "rows": self.counters.rows,
            "marks": self.counters.marks,
            "starts": self.counters.starts,
        }

    def restore(self, arrays: Arrays, step: int) -> None:
        """Take up saved counts. A run that has none is counted from `step` on."""
        self.counters.clock[0] = self.counters.starts[:] = step
        if arrays:
            overwrite(self.arrays(), arrays, _check_spans)


def _check_spans(arrays: Arrays) -> None:
    applied, shift = arrays["rows"][:, APPLIED], arrays["rows"][:, SHIFT]
    if ((applied < 0) | (shift < 0) | (shift > 56) | (applied >= SPANS << shift)).any():
        raise ValueError("the rules' counts do not fit their spans")
