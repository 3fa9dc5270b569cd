"""Spending a capped number of episodes on verdicts, a round at a time."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tutelage.agent.engine import Engine
from tutelage.agent.reporting.choices import choices_of
from tutelage.agent.reporting.reliance import Reliance, Survey
from tutelage.agent.reporting.report import Report, RuleReport
from tutelage.agent.reporting.trials import PastAgent, Round, Stage, Trial
from tutelage.agent.reporting.verdicts import ENOUGH_FOR_NOTHING, Finding, Verdict, judge
from tutelage.arrays import Doubles, Ints

_FEWEST_PAIRS, _FIRST_PAIRS = 5, 16  # at the first look; the cap may force it down to the fewest
_SURVEY = 10  # episodes of the trained agent, and at most a tenth of the cap
_CURVE_POINTS = 100


@dataclass
class _Cohort:
    """The rules that arrived at one step, which share their episodes with every rule in play."""

    step: int
    applied: Ints  # per rule, the steps of those episodes on which it applied
    steps: int = 0
    trial: Trial | None = None
    rounds: list[Round] = field(default_factory=list)


@dataclass
class _Case:
    """One rule on trial."""

    index: int
    cohort: _Cohort
    without: list[Doubles] = field(default_factory=list)  # per round, the returns
    finding: Finding | None = None

    @property
    def applied(self) -> int:
        return self.cohort.applied.item(self.index)


class Inquiry:
    """The episodes behind a report. It judges the advice as it stood when it began.

    The number of pairs doubles from one look to the next, and a rule leaves once it has a verdict.
    Training may go on between calls of `advance`.

    Attributes:
        spent: Episodes so far, which never pass `cap`.
        pulse: Called a few times a second while an episode is played. It may raise to give up.
    """

    def __init__(self, engine: Engine, cap: int, seed: int, max_steps: int | None):
        self.cap, self.spent = cap, 0
        self.pulse: Callable[[], object] = lambda: None
        self._engine, self._options = engine, (seed, max_steps)
        self._counsel = engine.counsel.as_written
        self._ledger, self._pasts = engine.trainer.ledger, dict(engine.arrivals.pasts)
        rules = self._counsel.book.rules
        self._arrived = [engine.arrivals.steps[rule.identity] for rule in rules]
        self._unjudged = self._find_unjudged()
        cohorts = {step: _Cohort(step, np.zeros(len(rules), int)) for step in set(self._arrived)}
        self._cases = {
            index: _Case(index, cohorts[step])
            for index, step in enumerate(self._arrived)
            if index not in self._unjudged
        }
        self._steps = self._cut = 0
        self._repeatable: bool | None = None
        self._survey: Survey | None = None
        if self._cases and engine.trainer.steps and cap >= _SURVEY * engine.setup.lanes:
            self._survey = Survey(engine, seed, max_steps)
        self._work = self._conduct()

    def advance(self) -> bool:
        """Play one episode in each lane. Return False if there was none left to play."""
        return next(self._work, False)

    def finish(
        self, seconds: float | None = None, progress: Callable[[int, int], object] | None = None
    ) -> Report:
        """Play on until done, or until `seconds` pass. `progress` gets `spent` and `cap`."""
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        if progress:
            self.pulse = lambda: progress(self.spent, self.cap)
        while time.monotonic() < deadline and self.advance():
            self.pulse()
        return self.report()

    def report(self) -> Report:
        """All that is known so far."""
        engine, table = self._engine, self._engine.trainer.log.table()
        parts = np.array_split(table, min(len(table), _CURVE_POINTS)) if len(table) else []
        rules = tuple(map(self._rule_report, range(len(self._arrived))))
        return Report(
            engine.setup.env_id or engine.setup.env or "Your environment",
            engine.trainer.steps,
            rules,
            choices_of(engine.learner) if self._counsel.plan else (),
            self.spent,
            self._steps,
            self.cap,
            tuple(self._notes(rules)),
            tuple((float(part["step"].mean()), float(part["return"].mean())) for part in parts),
        )

    def _find_unjudged(self) -> dict[int, Finding]:
        """The rules that no trial can judge, and why."""
        book, found = self._counsel.book, {}
        binding = {rule.label for rule in book.without_suggestions().rules}
        for index, rule in enumerate(book.rules):
            if rule.is_constraint or (rule.label in binding and not rule.is_suggestion):
                found[index] = Finding(Verdict.CONSTRAINT)
            elif self._counsel.plan:
                found[index] = Finding(Verdict.UNSURE, note="It is part of the plan.")
            elif rule.bonuses and not rule.conclusions:
                note = "It acts only through learning, which `compare` measures."
                found[index] = Finding(Verdict.UNSURE, note=note)
        return found

    def _conduct(self) -> Iterator[bool]:
        if not self._cases or not self.cap:
            return
        lanes = self._engine.world.lanes
        if self._survey:
            for number in range(math.ceil(min(_SURVEY, self.cap // _SURVEY) / lanes)):
                self._play(self._survey.stage, number)
                yield True
            self._survey.conclude()
        # If the cap cannot cover them all, the rules that applied most are heard first.
        cases = sorted(self._cases.values(), key=lambda c: -self._ledger.usage(c.index).applied)
        arms = len(cases) + len({case.cohort.step for case in cases})
        pairs = min(max((self.cap - self.spent - lanes) // arms, _FEWEST_PAIRS), _FIRST_PAIRS)
        sizes = [math.ceil(pairs / lanes)]
        while 4 * sizes[-1] * lanes <= self.cap:
            sizes.append(2 * sizes[-1])
        for rounds in sizes:
            for case in cases:
                if (
                    self._is_open(case)
                    and self._cost(case, rounds) * lanes <= self.cap - self.spent
                ):
                    yield from self._extend(case, rounds)
                    with_rule = np.concatenate([r.returns for r in case.cohort.rounds[:rounds]])
                    case.finding = judge(with_rule, np.concatenate(case.without), len(sizes))

    def _is_open(self, case: _Case) -> bool:
        if case.finding is None:
            return True
        if self._never_applied(case):
            return not self._was_counted(case) and case.finding.pairs < ENOUGH_FOR_NOTHING
        return case.finding.verdict is Verdict.UNSURE

    def _was_counted(self, case: _Case) -> bool:
        return self._ledger.usage(case.index).counted_from < self._ledger.counters.clock.item()

    def _never_applied(self, case: _Case) -> bool:
        """In training, in its trials, and in the trained agent's play."""
        surveyed = self._survey and self._survey.stage.ledger.usage(case.index).applied
        return not (case.applied or surveyed or self._ledger.usage(case.index).applied)

    def _cost(self, case: _Case, rounds: int) -> int:
        """The most rounds that `_extend` may play."""
        known = case.cohort.rounds[len(case.without) : rounds]
        unknown = rounds - len(case.without) - len(known)
        needed = sum(self._needs_playing(case, each) for each in known)
        return 2 * unknown + needed + (self._repeatable is None)

    def _needs_playing(self, case: _Case, played: Round) -> bool:
        """Where seeds decide episodes, one in which a rule never applied is the same without it."""
        return bool(played.applied[case.index]) or not self._repeatable

    def _extend(self, case: _Case, rounds: int) -> Iterator[bool]:
        cohort = case.cohort
        if cohort.trial is None:
            past = self._pasts.get(cohort.step)
            agent = past and PastAgent(self._engine, self._counsel, past)
            cohort.trial = Trial(self._engine, self._counsel, agent, *self._options)
        while len(cohort.rounds) < rounds:
            cohort.rounds.append(self._play(cohort.trial.stage(None), len(cohort.rounds)))
            cohort.applied += cohort.rounds[-1].applied
            cohort.steps += cohort.rounds[-1].steps
            yield True
        if self._repeatable is None:
            self._repeatable = self._play(cohort.trial.stage(None), 0).repeats(cohort.rounds[0])
            yield True
        for played in cohort.rounds[len(case.without) : rounds]:
            if self._needs_playing(case, played):
                stage = cohort.trial.stage(case.index)
                case.without.append(self._play(stage, len(case.without)).returns)
                yield True
            else:
                case.without.append(played.returns)

    def _play(self, stage: Stage, number: int) -> Round:
        stage.arena.pulse = self._beat
        played = stage.play(number)
        self.spent += len(played.returns)
        self._steps += played.steps
        self._cut += played.cut
        return played

    def _beat(self) -> None:
        self.pulse()

    def _finding(self, case: _Case) -> Finding:
        finding, step = case.finding or Finding(Verdict.UNSURE), case.cohort.step
        if self._never_applied(case) and (self._was_counted(case) or case.finding):
            return Finding(Verdict.NEVER_APPLIED, 0.0, 0.0, 0.0, finding.pairs)
        if case.finding and not case.applied:
            return finding._replace(note="It applied in training, but in none of its trials.")
        if case.finding and step and step not in self._pasts:
            return finding._replace(
                note=f"The run does not hold the agent as it was at step {step:,}, so its trials "
                "acted at random where no rule applied."
            )
        return finding

    def _rule_report(self, index: int) -> RuleReport:
        rule, usage = self._counsel.book.rules[index], self._ledger.usage(index)
        case = self._cases.get(index)
        return RuleReport(
            **{key: getattr(rule, key) for key in ("text", "source", "line", "expansions")},
            **{key: value for key, value in vars(usage).items() if key != "counted_from"},
            **(self._finding(case) if case else self._unjudged[index])._asdict(),
            **(self._survey.of(index) if self._survey and case else Reliance())._asdict(),
            arrived=self._arrived[index],
            in_trials=case.applied / case.cohort.steps if case and case.cohort.steps else None,
        )

    def _notes(self, rules: tuple[RuleReport, ...]) -> Iterator[str]:
        if any(rules[index].verdict is Verdict.UNSURE for index in self._cases):
            yield "More episodes may settle the rules that are unsure."
        if self._repeatable is False:
            yield "The same seed gave another episode, so pairing could not narrow the intervals."
        if self._cut:
            length = self._options[1] or self._engine.max_steps
            yield f"{self._cut:,} episodes had not ended after {length:,} steps and were cut there."
        starts = [self._ledger.usage(index).counted_from for index in range(len(rules))]
        if late := [
            start for start, step in zip(starts, self._arrived, strict=True) if start > step
        ]:
            yield f"This run holds no counts of its first {max(late):,} steps."
