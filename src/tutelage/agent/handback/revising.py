"""The search for better rules: one edit at a time, each of which must pay for its length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from tutelage.agent.handback import boundaries
from tutelage.agent.handback.drafts import Branch, Draft
from tutelage.agent.handback.formulas import (
    FALSE,
    TRUE,
    Atom,
    Comparison,
    Formula,
    Quantity,
    Terms,
    atoms_of,
    borrowed,
    join,
    negate,
    replaced,
    shortenings,
)
from tutelage.agent.handback.reading import Material
from tutelage.agent.handback.states import States, Tally
from tutelage.arrays import Doubles

_SWEEPS = 3
_LONGEST = 10  # terms that one rule may have beyond the user's
_MOST_VALUES = 12  # of a whole number that is tested for equality
_NEW_AT_ONCE = 6
_SLACK = 0.25  # of the price: what may be given up for a rounder threshold


class Revision:
    """Rules, and edits that lower their regret in `states` by more than `price` for each term."""

    def __init__(self, material: Material, drafts: Sequence[Draft], states: States, price: float):
        self.drafts = list(drafts)
        self._states, self._price, self._values = states, price, states.values
        self._tally = sum((draft.tally(states) for draft in drafts), states.no_votes())
        self._tests: list[Atom] = [*material.facts]
        self._amounts: list[Quantity] = []
        for quantity in (*material.amounts, *material.labels):
            seen = np.unique(states.values(quantity)).tolist()
            if quantity.whole and 1 < len(seen) <= _MOST_VALUES:
                asked = seen[1:] if len(seen) == 2 else seen
                self._tests += [Comparison(((1.0, quantity),), "==", value) for value in asked]
            if len(seen) > (2 if quantity.whole else 1) and quantity not in material.labels:
                self._amounts.append(quantity)
        self._reals = list(filter(self._is_real, self._amounts))

    def improve(self, limit: int) -> None:
        """Revise every rule, add new ones, and end with at most `limit` in force."""
        self._trim(2 * limit)
        for _ in range(_SWEEPS):
            before = list(self.drafts)
            self._revise(range(len(before)))
            self._extend("do")
            # Narrowing a rule reads better than a DO_NOT that patches it, so that is tried first.
            pairs = enumerate(zip_longest(self.drafts, before))
            self._revise([i for i, (new, old) in pairs if new is not old and not new.overruled])
            self._extend("do_not")
            self._trim(limit)
            if self.drafts == before:
                return

    def move_thresholds(self) -> None:
        for index in range(len(self.drafts)):
            for branch in self.drafts[index].revisable:
                draft = self.drafts[index]
                gains = draft.gains(branch, self._without(draft), self._states)
                condition = self._tuned(draft.branches[branch].condition, gains)
                self._choose(index, [draft.revised(branch, condition)])

    def is_followed(self, draft: Draft) -> bool:
        """Whether the rules match the agent at least as well with `draft` as without it."""
        regrets = self._states.regrets
        return bool(regrets(self._tally).sum() <= regrets(self._without(draft)).sum())

    def loss(self) -> float:
        lengths = sum(draft.length for draft in self.drafts)
        return float(self._states.regrets(self._tally).sum() + self._price * lengths)

    def _is_real(self, quantity: Quantity) -> bool:
        """Whether it can be weighed against others. Whole numbers and flags would read badly."""
        return not quantity.whole and len(np.unique(self._values(quantity))) > 2

    def _without(self, draft: Draft) -> Tally:
        return self._tally - draft.tally(self._states)

    def _choose(self, index: int, edits: Iterable[Draft]) -> None:
        """Put the best of `edits` in a draft's place, if it is better."""
        others, states = self._without(self.drafts[index]), self._states

        def loss(draft: Draft) -> float:
            regret = states.regrets(others + draft.tally(states)).sum()
            return float(regret + self._price * draft.length)

        def is_fit(edit: Draft) -> bool:
            faithful = all(branch.is_faithful(states) for branch in edit.branches)
            return edit.overruled or (faithful and edit.length <= _LONGEST)

        self.drafts[index] = best = min([self.drafts[index], *filter(is_fit, edits)], key=loss)
        self._tally = others + best.tally(states)

    def _edits(self, draft: Draft, others: Tally) -> Iterator[Draft]:
        yield replace(draft, overruled=not draft.overruled)
        for index in draft.revisable:
            branch, gains = draft.branches[index], draft.gains(index, others, self._states)
            for condition in self._conditions(branch, gains, widen=len(draft.branches) > 1):
                yield draft.revised(index, condition)

    def _conditions(self, branch: Branch, gains: Doubles, widen: bool) -> Iterator[Formula]:
        """Rivals to a branch's condition. Only an ELSE calls for widening it with an OR."""
        condition, values = branch.condition, self._values
        if branch.written:
            yield branch.written
        yield self._tuned(condition, gains)
        for shorter in shortenings(condition):
            yield self._tuned(shorter, gains)
        for path, comparison, own in boundaries.sensitivities(condition, gains, values):
            for plainer in comparison.shortenings():
                yield self._tuned(replaced(condition, path, plainer), gains)
            if np.abs(own[(own > 0) != comparison.holds(values)]).sum() > self._price:
                for slanted in self._slanted(comparison, own):
                    yield replaced(condition, path, slanted)
        holds = condition.holds(values)
        if (exception := self._region(-gains * holds)) and exception != TRUE:
            yield join("AND", condition, negate(exception))
        if widen and (addition := self._region(gains * ~holds)) and addition != TRUE:
            yield join("OR", condition, addition)

    def _slanted(self, comparison: Comparison, gains: Doubles) -> Iterator[Comparison]:
        """The comparison with other weights, and with links to more quantities."""
        start = comparison.written.terms if comparison.written else comparison.terms[:1]
        if not any(self._is_real(quantity) for _, quantity in start):
            return
        upward = gains if comparison.sign[0] == ">" else -gains
        for terms in boundaries.slants([q for _, q in start], self._reals, upward, self._values):
            if terms[0][0] * start[0][0] > 0:
                slanted = comparison.changed(boundaries.scaled(terms, start[0][0]), 0.0)
                yield boundaries.moved(slanted, gains, self._values, _SLACK * self._price)

    def _region(self, gains: Doubles) -> Formula | None:
        """A new conjunction that holds where there is most to gain."""
        if gains[gains > 0].sum() <= self._price:
            return None
        sums: list[Terms] = [((1.0, quantity),) for quantity in self._amounts]
        if len(self._reals) > 1:
            slants = boundaries.slants([], self._reals, gains, self._values)
            sums += [boundaries.scaled(terms, 1.0) for terms in slants]
        in_use = (
            borrowed(atom)
            for draft in self.drafts
            for branch in (() if draft.overruled else draft.branches)
            for atom in atoms_of(branch.condition)
            if isinstance(atom, Comparison) and all(len(q.nodes) == 1 for _, q in atom.terms)
        )
        tests = list(dict.fromkeys([*self._tests, *in_use]))
        region = boundaries.conjunction(tests, sums, gains, self._values, self._price)
        return region and self._tuned(region, gains)

    def _tuned(self, condition: Formula, gains: Doubles) -> Formula:
        return boundaries.with_thresholds(condition, gains, self._values, _SLACK * self._price)

    def _revise(self, indices: Iterable[int]) -> None:
        for index in indices:
            draft = self.drafts[index]
            if not (draft.is_fixed or (draft.overruled and draft.crowded_out)):
                self._choose(index, self._edits(draft, self._without(draft)))

    def _extend(self, mood: str) -> None:
        """Add rules on the slots where there is most to gain."""
        states, slots = self._states, range(len(self._states.costs))
        blanks = [Draft((Branch(FALSE),), mood=mood, slot=slot, overruled=True) for slot in slots]
        blanks.sort(key=lambda blank: -blank.gains(0, self._tally, states).clip(0).sum())
        for blank in blanks[:_NEW_AT_ONCE]:
            if region := self._region(blank.gains(0, self._tally, states)):
                self.drafts.append(blank)
                self._choose(-1, [blank.revised(0, region)])

    def _loss_without(self, draft: Draft) -> float:
        shorter = draft.length - replace(draft, overruled=True).length
        return float(self._states.regrets(self._without(draft)).sum() - self._price * shorter)

    def _trim(self, limit: int) -> None:
        """Leave out the rules that save the least, until `limit` are in force."""
        while True:
            self.drafts = [draft for draft in self.drafts if draft.rule or not draft.overruled]
            active = [index for index, draft in enumerate(self.drafts) if not draft.overruled]
            loose = [index for index in active if not self.drafts[index].is_fixed]
            if len(active) <= limit or not loose:
                return
            loose.sort(key=lambda index: self._loss_without(self.drafts[index]))
            # Two rules may cover for each other, so only a long list loses many at once.
            for index in loose[: max(1, (len(active) - limit) // 4)]:
                self._tally = self._without(self.drafts[index])
                self.drafts[index] = replace(self.drafts[index], overruled=True, crowded_out=True)
