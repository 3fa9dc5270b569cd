"""Rounds of fitting rules to the agent and playing them, within a budget.

The agent judges the states that the rules reach, and those join the next fit, as in DAgger (Ross
et al., 2011) and VIPER (Bastani et al., 2018). Each round allows longer rules than the last.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tutelage.agent.counsel import Counsel, restored
from tutelage.agent.engine import Engine
from tutelage.agent.handback.reading import material_of
from tutelage.agent.handback.results import Handback, Revised
from tutelage.agent.handback.revising import Revision
from tutelage.agent.handback.sampling import Sampler
from tutelage.agent.handback.states import states_of
from tutelage.agent.handback.writing import advice_file, handback, revisions
from tutelage.agent.playing import Arena, Episode
from tutelage.agent.results import Score, mean_and_stderr
from tutelage.draws import Stream
from tutelage.errors import TutelageError
from tutelage.stepping.seeds import Purpose, stream_for

# What each round asks of one more term: this share of the regret of random play.
_PRICES = (0.04, 0.015, 0.006, 0.003, 0.002, 0.0012, 0.0008, 0.0005, 0.0005, 0.0005)
# Shares of the budget: for each round's episodes, and spent by the end of each stage.
_BATCH = 0.05
_ROUNDS_END, _RACE_END = 0.6, 0.8
_MOST_EPISODES = 100  # for each player, in a round or a stage
_FINALISTS = 3
_LEAST_EPISODES = 10  # that the budget must have room for; longer episodes are cut to fit


class _Candidate(NamedTuple):
    rules: tuple[Revised, ...]
    counsel: Counsel
    score: Score


class Distillation:
    """One handing back. `progress` is told the share of the budget that is spent."""

    def __init__(
        self,
        engine: Engine,
        limit: int,
        steps: int,
        seconds: float,
        seed: int,
        progress: Callable[[float], object] | None,
    ):
        if engine.counsel.plan:
            raise TutelageError(
                "This agent follows a plan, so it has no rules to hand back. `report` shows what "
                "it learned of the plan's choices."
            )
        if not seconds > 0:
            raise TutelageError(f"The time must be more than 0 seconds, not {seconds}.")
        lanes = engine.world.lanes
        if steps < _LEAST_EPISODES * lanes:
            raise TutelageError(
                f"Handing rules back takes at least {_LEAST_EPISODES * lanes} steps."
            )
        longest = min(
            engine.world.time_limit or engine.max_steps, steps // _LEAST_EPISODES // lanes
        )
        self._engine, self._limit, self._seed = engine, limit, seed
        self._steps, self._seconds, self._progress = steps, seconds, progress
        self._round_of_episodes = longest * lanes
        self._material = material_of(engine.counsel.book)
        self._sampler = Sampler(engine, self._material.nodes, longest)
        naming = [advice for advice in engine.counsel.history if advice.shapes]
        self._first_book = restored(engine.setup.first_book(engine.schema), naming, [], {}).book
        self._arenas: list[Arena] = []
        self._began = time.monotonic()

    def run(self) -> Handback:
        try:
            with threadpool_limits(1):  # the fits are small, and so come out the same everywhere
                candidates = list(self._rounds())
            winner = self._race(candidates)
            matches: list[bool] = []
            arenas = [
                self._sampler.arena(winner.counsel, self._seeds(-2)),
                self._sampler.as_written(self._seeds(-2)),
                self._sampler.matching(winner.counsel, self._seeds(-2), matches),
            ]
            scores = [arena.score(played, arena.steps) for arena, played in self._play(arenas, 1.0)]
        finally:
            self._engine.eval_steps += self._spent
        book, match = self._engine.counsel.book, float(np.mean(matches))
        return handback(book, winner.rules, match, scores, self._spent)

    def _rounds(self) -> Iterator[_Candidate]:
        """Candidates that have been played, from the rules as written to the longest."""
        book, material, drafts = self._engine.counsel.book, self._material, self._material.drafts
        rng = np.random.default_rng(self._seed)
        agent = self._gather(None, 0)
        rules = revisions(book, drafts)
        counsel = self._counsel(rules)
        written = self._gather(counsel, 1)
        if len(drafts) <= self._limit:
            yield _Candidate(rules, counsel, written)
        for number, price in enumerate(_PRICES, 2):
            states = states_of(book.schema, material.nodes, self._sampler.records, rng)
            # Going on builds on earlier rounds, and starting again sheds what they got wrong.
            starts = [material.drafts] + [drafts] * (drafts != material.drafts)
            attempts = [Revision(material, start, states, price) for start in starts]
            for attempt in attempts:
                attempt.improve(self._limit)
            drafts = min(attempts, key=Revision.loss).drafts
            rules = revisions(book, drafts)
            counsel = self._counsel(rules)
            score = self._gather(counsel, number)
            yield _Candidate(rules, counsel, score)
            if score.mean >= agent.mean - agent.stderr or not self._has_room(_ROUNDS_END, 1):
                return

    def _gather(self, rules: Counsel | None, number: int) -> Score:
        arena = self._sampler.recording(rules, self._seeds(number))
        ((_, played),) = self._play([arena], self._share + _BATCH, reserve=3)
        return arena.score(played, arena.steps)

    def _race(self, candidates: list[_Candidate]) -> _Candidate:
        """The earliest of the best few that is not clearly beaten on the same fresh episodes."""
        distinct = list({candidate.rules: candidate for candidate in candidates}.values())
        ranked = sorted(distinct, key=lambda candidate: -candidate.score.mean)
        finalists = [candidate for candidate in distinct if candidate in ranked[:_FINALISTS]]
        if len(finalists) < 2 or not self._has_room(_RACE_END, len(finalists)):
            return ranked[0]
        arenas = [self._sampler.arena(finalist.counsel, self._seeds(-1)) for finalist in finalists]
        races = self._play(arenas, _RACE_END, reserve=3)
        returns = np.array([[episode.total for episode in played] for _, played in races])
        behind = (mean_and_stderr(gaps) for gaps in returns[returns.sum(1).argmax()] - returns)
        return next(
            f for f, (gap, doubt) in zip(finalists, behind, strict=True) if gap <= doubt / 2
        )

    def _play(
        self, arenas: list[Arena], until: float, reserve: int = 0
    ) -> list[tuple[Arena, list[Episode]]]:
        """Equally many episodes in each arena: one at least, and more until a share is spent."""
        self._arenas += arenas
        played: list[list[Episode]] = [[] for _ in arenas]
        for arena in arenas:
            arena.pulse = self._report
        while True:
            for arena, episodes in zip(arenas, played, strict=True):
                episodes += arena.play_round()
            if len(played[0]) >= _MOST_EPISODES or not self._has_room(until, len(arenas), reserve):
                return list(zip(arenas, played, strict=True))

    def _has_room(self, until: float, episodes: int, reserve: int = 3) -> bool:
        """Whether more `episodes` leave room for the `reserve` that the last measurement needs."""
        most = self._spent + (episodes + reserve) * self._round_of_episodes
        return self._share < until and most <= self._steps

    @property
    def _spent(self) -> int:
        return sum(arena.steps for arena in self._arenas)

    @property
    def _share(self) -> float:
        return max(self._spent / self._steps, (time.monotonic() - self._began) / self._seconds)

    def _report(self) -> None:
        if self._progress:
            self._progress(min(self._share, 1.0))

    def _counsel(self, rules: tuple[Revised, ...]) -> Counsel:
        """What a fresh agent makes of the file, so that what is measured is what is handed back."""
        text = advice_file(self._engine.counsel.book, rules)
        return Counsel(self._first_book.add(text, "the rules handed back"))

    def _seeds(self, number: int) -> Stream:
        return stream_for(Purpose.EVALUATION, self._seed, number + 3)
