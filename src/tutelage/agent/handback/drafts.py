"""Rules while they are being revised."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tutelage.agent.handback.formulas import FALSE, TRUE, Formula, atoms_of
from tutelage.agent.handback.states import DO, DO_NOT, LESS_WANTED, States, Tally
from tutelage.arrays import Bools, Doubles
from tutelage.language import Rule
from tutelage.language.rules import Conclusion

MOODS = {"do": DO, "do_not": DO_NOT}
_DROPPED = 0.2  # the length that a dropped condition counts as, where a new term counts as 1
_LEAST_OVERLAP = 0.2


class Branch(NamedTuple):
    """One THEN or ELSE.

    Attributes:
        conclusions: For each expansion of the rule's macros, or for none, what it concludes.
        written: The user's condition, if there is one that can be revised.
        place: Where that stands in `Rule.written`.
    """

    condition: Formula
    conclusions: tuple[tuple[Conclusion, ...], ...] = ()
    written: Formula | None = None
    place: slice | None = None

    @property
    def length(self) -> float:
        """How much a reader must take in, beyond what they wrote themselves."""
        atoms, before = atoms_of(self.condition), atoms_of(self.written or TRUE)
        dropped = len(before) - sum(bool(atom.written) for atom in atoms)
        return sum(atom.length for atom in atoms) + _DROPPED * dropped

    def is_faithful(self, states: States) -> bool:
        """Whether it is still the user's rule, and not another one under the same label."""
        if self.written is None:
            return True
        was, now = (formula.holds(states.values) for formula in (self.written, self.condition))
        return bool((was & now).sum() >= _LEAST_OVERLAP * (was | now).sum())


@dataclass(frozen=True)
class Draft:
    """The user's `rule`, or else a new rule that votes in some `mood` on one `slot`.

    Attributes:
        overruled: Whether it is out of force.
        crowded_out: Whether that is only for want of room.
    """

    branches: tuple[Branch, ...]
    rule: Rule | None = None
    mood: str = "do"
    slot: int = -1
    overruled: bool = False
    crowded_out: bool = False

    @property
    def is_fixed(self) -> bool:
        """Whether it must stay: it forbids, pays, or defines a term that other rules may need."""
        rule = self.rule
        return bool(rule and (rule.is_constraint or rule.bonuses or _defines_terms(rule)))

    @property
    def length(self) -> float:
        if self.overruled:
            return 1.0 if self.rule else 0.0
        return sum(branch.length for branch in self.branches) + (0 if self.rule else 1)

    @property
    def revisable(self) -> list[int]:
        """The branches whose conditions may change."""
        return [i for i, branch in enumerate(self.branches) if branch.written or not self.rule]

    def revised(self, index: int, condition: Formula) -> "Draft":
        branches = list(self.branches)
        branches[index] = branches[index]._replace(condition=condition)
        return replace(self, branches=tuple(branches), overruled=False)

    def tallies(self, states: States) -> Iterator[Tally]:
        """The votes that each expansion casts."""
        truths = [branch.condition.holds(states.values) for branch in self.branches]
        for expansion in range(len(self.branches[0].conclusions) or 1):
            tally, reached = states.no_votes(), np.full(states.costs.shape[1], not self.overruled)
            for branch, truth in zip(self.branches, truths, strict=True):
                holds = truth[expansion % len(truth)]
                if not self.rule:
                    tally[MOODS[self.mood], self.slot] += reached & holds
                for conclusion in branch.conclusions[expansion] if self.rule else ():
                    _cast(conclusion, reached & holds, states, tally)
                reached = reached & ~holds
            yield tally

    def tally(self, states: States) -> Tally:
        return sum(self.tallies(states), states.no_votes())

    def gains(self, index: int, others: Tally, states: States) -> Doubles:
        """For each expansion and state, the regret saved if one branch's condition holds."""
        own = list(self.revised(index, self.branches[index].condition).tallies(states))
        everything = sum(own, others)
        cases = (self.revised(index, forced).tallies(states) for forced in (FALSE, TRUE))
        return np.array(
            [
                states.regrets(everything - now + off) - states.regrets(everything - now + on)
                for now, off, on in zip(own, *cases, strict=True)
            ]
        )


def _defines_terms(rule: Rule) -> bool:
    return any(term.isidentifier() for term, _ in rule.inferences)  # a loop's own term is not one


def _cast(conclusion: Conclusion, applies: Bools, states: States, tally: Tally) -> None:
    schema, component = states.schema, conclusion.component
    space, first = schema.components[component], schema.first_slots[component]
    voters = np.flatnonzero(applies & (states.table[states.rows[conclusion.condition]] == 1))
    values = states.table[states.rows[conclusion.value], voters]
    places = np.floor((values - space.level(0)) / space.spacing + 0.5).clip(0, space.size - 1)
    if space.interval and conclusion.mood == "do":  # an amount is brought within NEVER's bounds
        allowed = states.allowed[first : first + space.size, voters]
        places = places.clip(allowed.argmax(0), space.size - 1 - allowed[::-1].argmax(0))
    kind = LESS_WANTED if conclusion.rival else MOODS[conclusion.mood]
    tally[kind, first + places.astype(np.int64), voters] += 1
