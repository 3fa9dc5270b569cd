"""One call of `learn`: training, with advice, checks and checkpoints as each falls due."""

import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from tutelage.agent.checking import unseen_info
from tutelage.agent.engine import Engine
from tutelage.agent.notices import log
from tutelage.agent.player import Override
from tutelage.agent.results import Interrupted, Outcome, Progress, Score
from tutelage.agent.schedules import SCHEDULES, Standing
from tutelage.agent.signals import PULSE, deferred_signals
from tutelage.runs.folder import RunFolder
from tutelage.stepping.seeds import Purpose, stream_for

# Seconds between checkpoints.
CHECKPOINT_PERIOD = 30.0

Callback = Callable[[Progress], bool | None]


class _CheckCutShortError(Exception):
    """Time ran out, or a signal came, during a check against the target."""


@dataclass
class Session:
    engine: Engine
    steps: int | None
    seconds: float | None
    target: float | None
    folder: RunFolder | None
    callback: Callback | None
    override: Override | None
    _signals: list[float] = field(default_factory=list)
    _score: Score | None = None
    _reached: bool = False
    _dismissed: bool = False

    def run(self) -> Outcome:
        engine = self.engine
        self._began = self._saved = self._called = time.monotonic()
        episodes = engine.trainer.log.count
        self._rejoin()
        with deferred_signals() as self._signals:
            try:
                self._save()
                self._train()
                self._call()
            finally:
                self._save()
                if self.folder:
                    self.folder.draw(engine.curve(self.target))
        if engine.trainer.log.count > episodes:
            for warning in unseen_info(engine.trainer.players):
                log.warning(warning)
        reached = None if self.target is None else self._reached
        interrupted = bool(self._signals)
        outcome = Outcome(
            engine.trainer.steps, engine.eval_steps, reached, interrupted, self._score
        )
        if interrupted:
            raise Interrupted(outcome)
        return outcome

    def _train(self) -> None:
        engine, trainer = self.engine, self.engine.trainer
        end = sys.maxsize if self.steps is None else trainer.steps + self.steps
        while True:
            engine.adopt(engine.counsel)
            if self._must_stop():
                return
            if self._check_is_due() and not self._steps_to_wait():
                try:
                    self._check()
                except _CheckCutShortError:
                    return
            if trainer.steps >= end or self._reached:
                return
            stops = [end, *(advice.step for advice in engine.counsel.pending[:1])]
            if waiting := self._check_is_due():
                stops.append(trainer.steps + self._steps_to_wait())
            elif self.target is not None:
                stops.append(engine.checks.due)
            self._rejoin()
            self._advance(min(stops), waiting)
            self._save_if_due()
            if time.monotonic() - self._called >= PULSE:
                self._call()

    def _advance(self, until: int, one_episode: bool) -> None:
        engine = self.engine
        try:
            engine.trainer.advance(engine.handle, until, one_episode, self.override)
        except BaseException:
            engine.trainer.abandon(engine.learner)
            raise
        finally:
            engine.trained_under_masks |= engine.world.masked

    def _rejoin(self) -> None:
        """Get back into the training episode after loading, or after evaluation borrowed it."""
        engine = self.engine
        _ = engine.world
        replayed = engine.trainer.regain(engine.learner)
        engine.eval_steps += replayed if engine.borrowed else 0
        engine.borrowed = False

    def _check_is_due(self) -> bool:
        return self.target is not None and self.engine.trainer.steps >= self.engine.checks.due

    def _steps_to_wait(self) -> int:
        """How long a check that is due may wait for an episode to end."""
        engine, players = self.engine, self.engine.trainer.players
        if not all(player.running for player in players):
            return 0
        if engine.checks.schedule == "suite" and not engine.tests_disturb_training:
            return 0
        return max(engine.max_steps - players[0].length, 0)

    def _check(self) -> None:
        engine, checks, steps = self.engine, self.engine.checks, self.engine.trainer.steps
        standing = self._standing()
        if checks.put_off(standing):
            return
        if engine.tests_disturb_training and any(p.running for p in engine.trainer.players):
            engine.trainer.abandon(engine.learner)
        arena = engine.arena(stream_for(Purpose.TARGET, engine.setup.seed, steps), None, True)
        arena.pulse = self._pulse_during_check
        try:
            verdict = SCHEDULES[checks.schedule](arena, standing)
        finally:
            engine.eval_steps += arena.steps
            checks.spent += arena.steps
        self._reached, checks.due = verdict.reached, verdict.due
        if verdict.score:
            self._score = verdict.score
            checks.results.append((steps, verdict.score.mean))
            engine.note_cut(verdict.score)

    def _standing(self) -> Standing:
        engine, trainer = self.engine, self.engine.trainer
        assert self.target is not None
        players, max_steps = trainer.players, engine.max_steps
        endless = all(player.running and player.length >= max_steps for player in players)
        so_far = trainer.steps, engine.checks.spent, tuple(trainer.log.recent)
        return Standing(self.target, *so_far, len(players), max_steps, endless)

    def _pulse_during_check(self) -> None:
        if self._must_stop():
            raise _CheckCutShortError
        self._save_if_due()

    def _must_stop(self) -> bool:
        limit = math.inf if self.seconds is None else self.seconds
        return bool(self._signals) or self._dismissed or time.monotonic() - self._began >= limit

    def _call(self) -> None:
        self._called = time.monotonic()
        if self.callback:
            engine, episodes = self.engine, self.engine.trainer.log
            counts = engine.trainer.steps, engine.eval_steps, episodes.count
            progress = Progress(
                *counts, episodes.recent_return, self._called - self._began, self._score
            )
            counsel, answer = engine.counsel, self.callback(progress)
            self._dismissed = answer is not None and not answer
            if engine.counsel is not counsel:  # advice that was typed cannot be had by retraining
                self._save()

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved >= CHECKPOINT_PERIOD:
            self._save()

    def _save(self) -> None:
        if self.folder:
            self.folder.write(self.engine.snapshot())
        self._saved = time.monotonic()
