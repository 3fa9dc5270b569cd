"""A report, as plain data."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tutelage.agent.handback.moves import Move
from tutelage.agent.reporting.verdicts import Verdict


@dataclass(frozen=True)
class RuleReport:
    """What became of one rule. Whatever could not be measured is None.

    Attributes:
        arrived: The training step at which it was given.
        applied, followed, early, lately, course: Its use in training, as in `Usage`.
        effect: The mean return of the rules as written, less the same without this one.
        low, high: The bounds of that, at 95%.
        pairs: How many pairs of episodes those rest on.
        in_trials: The share of steps on which it applied when the rules were played as written.
        agrees: Where it applies in the trained agent's play, the share of best actions that do
            as it says.
        reliance: The share of the same actions that would be others without the rule.
        moved: Where its condition holds as written or as refined, the share of states in which the
            two differ.
        thresholds: Those that would fit the trained agent's best actions better elsewhere.
        note: What else a reader of the verdict should know.
    """

    name: str
    text: str
    source: str
    line: int
    expansions: int
    arrived: int
    applied: int
    followed: float | None
    early: float | None
    lately: float | None
    course: tuple[tuple[int, float], ...]
    verdict: Verdict
    effect: float | None
    low: float | None
    high: float | None
    pairs: int
    note: str | None
    in_trials: float | None
    agrees: float | None
    reliance: float | None
    moved: float | None
    thresholds: tuple[Move, ...]


@dataclass(frozen=True)
class Choice:
    """One place where a plan calls a subplan or takes an action.

    Attributes:
        plan: The plan that it stands in.
        offered: How often in training it was an option, once that plan had been chosen.
        lately: The share of its latest thousand offers or so that were taken.
        value: Its estimate of the discounted return, averaged over the same offers.
    """

    plan: str
    name: str
    line: int
    offered: int
    taken: int
    lately: float | None
    value: float | None


@dataclass(frozen=True)
class Report:
    """What became of each rule, and of each choice in a plan.

    Attributes:
        steps: The agent's training steps.
        episodes, trial_steps: What this report cost.
        cap: The most episodes that it was allowed.
        returns: The learning curve, as at most a hundred pairs of a step and a mean return.
    """

    title: str
    steps: int
    rules: tuple[RuleReport, ...]
    choices: tuple[Choice, ...]
    episodes: int
    trial_steps: int
    cap: int
    notes: tuple[str, ...]
    returns: tuple[tuple[float, float], ...]

    def __getitem__(self, name: str) -> RuleReport:
        """The rule with this label."""
        return {rule.name: rule for rule in self.rules}[name]

    @property
    def tally(self) -> dict[Verdict, int]:
        """How many rules got each of the verdicts that were given."""
        counts = Counter(rule.verdict for rule in self.rules)
        return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}

    @property
    def cost(self) -> str:
        if not self.episodes:
            return "The report played no episodes."
        return (
            f"The report took {self.episodes:,} of at most {self.cap:,} episodes "
            f"({self.trial_steps:,} steps)."
        )

    def foremost(self, most: int) -> list[RuleReport]:
        """All the rules in order, or if there are too many, those that most need attention."""
        if len(self.rules) <= most:
            return list(self.rules)
        ranks = {verdict: rank for rank, verdict in enumerate(Verdict)}
        return sorted(self.rules, key=lambda r: (ranks[r.verdict], -abs(r.effect or 0)))[:most]

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page with plots."""
        from tutelage.agent.reporting.page import page  # Matplotlib is slow to import.

        Path(path).write_text(page(self), encoding="utf-8")

    def __str__(self) -> str:
        lines = [f"{r.name}: {r.verdict} {effect_text(r)}".strip() for r in self.rules]
        lines += [f"{c.plan} > {c.name}: taken {c.taken:,} of {c.offered:,}" for c in self.choices]
        return "\n".join([*lines, *self.notes, self.cost])


def effect_text(rule: RuleReport) -> str:
    """`+31 (+12 to +50)`, or nothing if no effect was measured."""
    if rule.verdict is Verdict.NEVER_APPLIED or rule.effect is None:
        return ""
    return f"{amount(rule.effect)} ({amount(rule.low or 0)} to {amount(rule.high or 0)})"


def amount(number: float) -> str:
    return "0" if not number else format(number, "+,.0f" if abs(number) >= 10 else "+.2g")


def percent(share: float | None) -> str:
    """Rounding never makes "sometimes" into "always" or "never"."""
    if share is None:
        return ""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
