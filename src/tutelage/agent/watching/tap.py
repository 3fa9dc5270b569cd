"""Recording training's own steps, where there can be no second environment to watch."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from tutelage.agent.engine import Engine
from tutelage.agent.watching.sights import Sight
from tutelage.arrays import Doubles, Ints
from tutelage.learners.base import Percept

# How many steps of training are recorded ahead of the viewer: without pictures, and with them.
_AHEAD, _AHEAD_IN_PICTURES = 1000, 100
_PATIENCE = 0.5  # seconds to wait for a training episode to start, before joining one under way


class Record(NamedTuple):
    sight: Sight
    picture: Any
    carried: Doubles
    tally: Doubles
    follows: bool  # whether the step before it was recorded too


class Tap:
    """An override that changes nothing. It records a stretch of the first lane when asked to."""

    def __init__(self, engine: Engine, picture: Callable[[], Any]):
        self._engine, self._picture = engine, picture
        self._book = engine.counsel.book
        self._records: deque[Record] = deque()
        self._room = 0
        self._follows = False
        self._asked = 0.0

    def __call__(self, percept: Percept, action: Ints) -> None:
        if not self._room:
            return
        engine = self._engine
        player = engine.trainer.players[0]
        if percept.inputs is not player.inputs:
            return
        self._drop_stale()
        if player.length == 0 and self._records:
            self._room, self._follows = 0, False
        elif self._follows or player.length == 0 or time.monotonic() > self._asked + _PATIENCE:
            sight, picture = Sight.of(player, engine.world.infos[0]), self._picture()
            parts = player.carried.copy(), player.tally.copy(), self._follows and player.length > 0
            self._records.append(Record(sight, picture, *parts))
            self._room -= 1 if picture is None else _AHEAD // _AHEAD_IN_PICTURES
            self._room = max(self._room, 0)
            self._follows = self._room > 0

    def take(self) -> Record | None:
        self._drop_stale()
        record = self._records.popleft() if self._records else None
        if not self._records:
            self._asked = self._asked if self._room else time.monotonic()
            self._room = _AHEAD
        return record

    def clear(self) -> None:
        self._records.clear()
        self._follows = False

    def _drop_stale(self) -> None:
        if self._book is not self._engine.counsel.book:
            self._book = self._engine.counsel.book
            if self._records:
                self.clear()
