"""What the trained agent makes of each rule now, from episodes of its best actions."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tutelage.agent.engine import Engine
from tutelage.agent.handback.moves import Move, Thresholds
from tutelage.agent.player import Player
from tutelage.agent.reporting.trials import Stage
from tutelage.arrays import Ints, Singles
from tutelage.circuit.layout import NEVER
from tutelage.circuit.wiring import Wiring
from tutelage.learners.conditions import DEGREE
from tutelage.learners.ratle.network import ACTIVATION
from tutelage.learners.ratle.state import State as RatleState
from tutelage.stepping.counting import APPLIED, FOLLOWED
from tutelage.stepping.judging import hinges

_PROBES = 8  # a step, at most; the rules that have had fewest go first
_MOST_REFITTED = 200  # rules; refitting takes time for each


class Reliance(NamedTuple):
    """As `RuleReport` explains."""

    agrees: float | None = None
    reliance: float | None = None
    moved: float | None = None
    thresholds: tuple[Move, ...] = ()


class Survey:
    """A stage on which the learner plays, and what is seen there."""

    def __init__(self, engine: Engine, seed: int, max_steps: int | None):
        few = len(engine.counsel.book.rules) <= _MOST_REFITTED
        self._seed, self._thresholds = seed, Thresholds(engine, max_steps) if few else None
        self._moves: dict[str, list[Move]] = defaultdict(list)
        plain = partial(engine.arena, max_steps=max_steps, learner=True)
        stage = Stage(engine, seed, self._thresholds.arena if self._thresholds else plain)
        assert stage.arena.learner
        self.stage, self._learner = stage, stage.arena.learner
        first = stage.arena.players[0]
        self._wiring = wiring = first.wiring
        self._rules, self._units, self._places, self._degrees = _refined(
            self._learner.value, wiring
        )
        counts = np.zeros((4, len(wiring.book.rules)), np.int64)
        self._probed, self._hinged, self._held, self._differed = counts
        self._memories = np.zeros((len(stage.arena.players), len(first.learner_memory)))
        self._slots = np.zeros(len(wiring.vote_keys), np.int64)
        self._record, stage.arena.watch = stage.arena.watch, self._see

    def conclude(self) -> None:
        for move in self._thresholds.moves(self._seed) if self._thresholds else ():
            self._moves[move.label].append(move)

    def of(self, rule: int) -> Reliance:
        row = self.stage.ledger.counters.rows[rule]
        speaks = bool(self._wiring.book.rules[rule].conclusions)
        return Reliance(
            _share(row[FOLLOWED], row[APPLIED]) if speaks else None,
            _share(self._hinged[rule], self._probed[rule]),
            _share(self._differed[rule], self._held[rule]),
            tuple(self._moves[self._wiring.book.rules[rule].label]),
        )

    def _see(self, player: Player) -> None:
        if self._record:
            self._record(player)
        truth, votes = player.handle.value.percept.reading.truth, self._wiring.circuit.votes
        written, refined = truth[self._units[:, 0]], self._degrees[self._places] > 0.5
        # An index that is repeated adds one only once, which is what is wanted here.
        self._differed[self._rules[written != refined]] += 1
        negated = self._units[:, 1]
        self._held[self._rules[(written != negated) | (refined != negated)]] += 1

        memory, bounds = self._memories[player.lane], self.stage.ledger.counters.first_vote
        if not player.length:
            memory[:] = 0
        applying = np.unique(votes.rule[truth[votes.unit] & (votes.kind != NEVER)])
        for rule in applying[np.argsort(self._probed[applying], kind="stable")[:_PROBES]].tolist():
            self._probed[rule] += 1
            span = bounds[rule], bounds[rule + 1]
            changes = hinges(player.handle, self._learner, *span, memory.copy(), self._slots)
            self._hinged[rule] += changes
        memory[:] = player.learner_memory


def _refined(state: Any, wiring: Wiring) -> tuple[Ints, Ints, Ints, Singles]:
    """Each refinable condition's rule, its unit and negation, and its place in the last array.

    That array is where the learner's `score` leaves how far its own version of each holds.
    """
    votes = wiring.circuit.votes
    rows = np.column_stack([votes.rule, votes.unit, np.zeros_like(votes.unit)])
    if isinstance(state, RatleState):
        places = state.network.vote_columns
        soft = np.flatnonzero(votes.kind[: len(places)] != NEVER)
        return rows[soft, 0], rows[soft, 1:], places[soft], state.passes.signals[-1, ACTIVATION]
    rows = np.concatenate([rows[votes.kind != NEVER], wiring.triggers])
    return rows[:, 0], rows[:, 1:], rows[:, 1], state.conditions.signals[DEGREE]


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
