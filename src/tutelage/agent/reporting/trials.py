"""Episodes of the rules as written, with or without one of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tutelage.agent.arrivals import Past, impersonate
from tutelage.agent.counsel import Counsel, restored
from tutelage.agent.engine import Engine
from tutelage.agent.player import Player
from tutelage.agent.playing import Arena
from tutelage.agent.shadows import Shadows
from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream, new_stream
from tutelage.handles import Handle
from tutelage.runs.folder import RunError
from tutelage.stepping.counting import APPLIED
from tutelage.stepping.judging import defer
from tutelage.stepping.ledger import Ledger
from tutelage.stepping.seeds import Purpose, stream_for

_SILENT = -1  # a kind of vote that nothing heeds


class Round(NamedTuple):
    """One episode from each of a world's lanes."""

    returns: Doubles
    applied: Ints  # per rule, in steps
    steps: int
    cut: int
    ending: bytes  # the last observations

    def repeats(self, other: "Round") -> bool:
        same = (self.steps, self.ending) == (other.steps, other.ending)
        return same and all(map(np.array_equal, self[:2], other[:2]))


class Stage:
    """An arena that counts the rules' use, and plays the same seeds for the same round's number."""

    def __init__(self, engine: Engine, seed: int, make: Callable[[Stream], Arena]):
        self._engine, self._seed, self._seeds = engine, seed, new_stream()
        self.arena = make(self._seeds)
        self.ledger = Ledger(self.arena.players[0].wiring)
        for player in self.arena.players:
            player.keep(self.ledger)

    def play(self, number: int) -> Round:
        engine, arena = self._engine, self.arena
        if engine.tests_disturb_training:  # training may have gone on since the last round
            engine.borrow()
        self._seeds[:] = stream_for(Purpose.REPORT, self._seed, number)
        applied = self.ledger.counters.rows[:, APPLIED]
        before, began = applied.copy(), arena.steps
        try:
            played = arena.play_round()
        finally:
            engine.eval_steps += arena.steps - began
        returns, cut = np.array([each.total for each in played]), sum(each.cut for each in played)
        ending = arena.world.observations.tobytes()
        return Round(returns, applied - before, arena.steps - began, cut, ending)


class PastAgent:
    """The agent as it was, with no say left to the rules that it has since forgotten."""

    def __init__(self, engine: Engine, counsel: Counsel, past: Past):
        history = list(counsel.history[: past.known])
        then = restored(engine.setup.first_book(engine.schema), history, [], {})
        learner = engine.new_learner(then)
        try:
            impersonate(learner, past.portrait)
        except (ValueError, LookupError) as error:
            raise RunError(f"The run's record of its earlier self is damaged ({error}).") from None
        standing = {rule.identity for rule in counsel.book.rules}
        if gone := [rule.label for rule in then.book.rules if rule.identity not in standing]:
            then = Counsel(then.book.without(*gone))
            learner.advise(then.wiring)
        self._codec, self._counsel, self._memory_size = engine.codec, then, learner.memory_size
        self._now = counsel
        self._learner: Handle[Any] = Handle(learner.state)

    def join(self, arena: Arena) -> None:
        """Act in `arena` wherever its rules leave a choice."""
        shadows = Shadows(arena.world, [self._player() for _ in arena.players])
        advised = np.zeros(len(self._codec.schema.components), np.bool_)

        def act(leader: Player) -> None:
            defer(leader.handle, shadows.see(leader).handle, self._learner, advised)

        arena.watch = act

    def _player(self) -> Player:
        player = Player(self._codec, self._counsel, self._memory_size)
        # Where a function has an opinion, the rules have already decided.
        player.advisers = dict.fromkeys(self._counsel.wiring.function_inputs, lambda _: None)
        player.advisers |= self._now.namers(self._counsel)
        return player


class Trial:
    """Plays the rules as `try` does, except that a past agent may act where none applies."""

    def __init__(
        self,
        engine: Engine,
        counsel: Counsel,
        past: PastAgent | None,
        seed: int,
        max_steps: int | None,
    ):
        self._engine, self._counsel, self._past = engine, counsel, past
        self._seed, self._max_steps = seed, max_steps
        self._stage = self._new_stage(counsel)
        # Silencing votes in a copy of their kinds costs nothing, however many rules there are.
        wiring = counsel.wiring
        self._kinds = wiring.circuit.votes.kind.copy()
        circuit = wiring.circuit._replace(votes=wiring.circuit.votes._replace(kind=self._kinds))
        for player in self._stage.arena.players:
            player.wiring = replace(wiring, circuit=circuit)
        self._rewired: dict[int, Stage] = {}  # the latest only

    def stage(self, without: int | None) -> Stage:
        """The stage, set for every rule, or for all but the one with that index."""
        counsel = self._counsel
        self._kinds[:] = counsel.wiring.circuit.votes.kind
        if without is None:
            return self._stage
        counters = self._stage.ledger.counters
        if counters.first_trigger[without] == counters.first_trigger[without + 1]:
            self._kinds[slice(*counters.first_vote[without : without + 2])] = _SILENT
            return self._stage
        if without not in self._rewired:
            book = counsel.book.without(counsel.book.rules[without].label)
            self._rewired = {without: self._new_stage(replace(counsel, book=book))}
        return self._rewired[without]

    def _new_stage(self, counsel: Counsel) -> Stage:
        make = partial(
            self._engine.arena, max_steps=self._max_steps, learner=False, counsel=counsel
        )
        stage = Stage(self._engine, self._seed, make)
        if self._past:
            self._past.join(stage.arena)
        return stage
