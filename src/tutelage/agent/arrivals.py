"""The agent as it was when each of its rules arrived, which is what a verdict is measured on."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tutelage.agent.counsel import Counsel
from tutelage.arrays import Arrays
from tutelage.language import Book
from tutelage.learners.base import Learner
from tutelage.learners.parameters import WEIGHTS

# The arrays that serve only further learning. They are nearly all of a learner's size.
_EXPERIENCE = re.compile(r"(replay\.(?!origin)|rollout\.|samples\.|curiosity\.|passes\.|lanes\.)")


def portrait(learner: Learner) -> Arrays:
    """Copies of the arrays that decide a learner's best actions."""
    return {
        name: (array[WEIGHTS] if name.endswith(".parameters") else array).copy()
        for name, array in learner.arrays().items()
        if not _EXPERIENCE.match(name)
    }


def impersonate(learner: Learner, kept: Arrays) -> None:
    """Make a new learner, under the same advice, act as the one that `kept` is the portrait of."""
    arrays = learner.arrays()
    for name, array in kept.items():
        if name.endswith(".parameters"):
            arrays[name][WEIGHTS] = array
        else:
            arrays[name] = array
    learner.restore(arrays)


class Past(NamedTuple):
    """A trained agent, just before some advice."""

    known: int  # how many pieces of advice it had had
    portrait: Arrays


@dataclass
class Arrivals:
    """One past agent for each step at which a rule that still stands arrived, and no others.

    Attributes:
        steps: When each rule arrived, by its identity.
        pasts: By step. There is none for step 0, nor in a run that is older than this record.
    """

    steps: dict[str, int] = field(default_factory=dict)
    pasts: dict[int, Past] = field(default_factory=dict)

    def note(self, old: Counsel, new: Counsel, step: int, learner: Learner | None) -> None:
        """Follow a change of advice that `learner` has yet to hear of."""
        self._date(new.book, step)
        judged = {self.steps[rule.identity] for rule in new.book.rules if not rule.is_constraint}
        self.pasts = {when: past for when, past in self.pasts.items() if when in judged}
        if learner and step and step in judged and step not in self.pasts and not new.plan:
            self.pasts[step] = Past(len(old.history), portrait(learner))

    def record(self) -> dict[str, Any]:
        known = [[step, past.known] for step, past in self.pasts.items()]
        return {"steps": list(self.steps.values()), "known": known}

    def arrays(self) -> Arrays:
        return {
            f"{step}/{name}": array
            for step, past in self.pasts.items()
            for name, array in past.portrait.items()
        }

    def restore(
        self, record: dict[str, Any] | None, arrays: Arrays, first: Book, counsel: Counsel
    ) -> None:
        """Take up what was saved, or else date the rules by giving the advice again to `first`."""
        self.steps, self.pasts = {}, {}
        if record is None:
            for advice in counsel.history:
                self._date(first := advice.added_to(first), advice.step)
            return
        keys = (rule.identity for rule in counsel.book.rules)
        self.steps = dict(zip(keys, map(int, record["steps"]), strict=True))
        self.pasts = {int(step): Past(int(known), {}) for step, known in record["known"]}
        for path, array in arrays.items():
            step, name = path.split("/", 1)
            self.pasts[int(step)].portrait[name] = array

    def _date(self, book: Book, step: int) -> None:
        self.steps = {rule.identity: self.steps.get(rule.identity, step) for rule in book.rules}
