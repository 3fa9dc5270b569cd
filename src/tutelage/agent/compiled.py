"""Running a compiled loop in stretches short enough for Ctrl-C to get through."""

import time
from typing import Any

import numba
import numpy as np

from tutelage.agent.player import Player
from tutelage.agent.signals import PULSE
from tutelage.draws import Stream, new_stream
from tutelage.handles import Handle
from tutelage.schema import RUNNING, TERMINATED
from tutelage.stepping.loops import Stretch
from tutelage.stepping.seat import FINE
from tutelage.worlds.compiled import CompiledWorld
from tutelage.worlds.simulation import RESET, step_type
from tutelage.worlds.world import blame

MOST_EPISODES = 1024
# A learner may be idle for a while and then work hard, so quick stretches never grow past this.
_LONGEST = 4096
_SHORTEST = 16


class CompiledLoop:
    """A kernel of `stepping.loops`, bound to a world, players of its lanes, and a learner."""

    def __init__(
        self,
        loop: Any,
        world: CompiledWorld,
        players: list[Player],
        learner: Handle[Any],
        seeds: Stream | None = None,
    ):
        self._world, self._players = world, players
        reset, step, simulation = world.compiled
        seeds = new_stream() if seeds is None else seeds
        seed, lane, steps, filled = np.zeros((4, 1), np.int64)
        ended = np.zeros((MOST_EPISODES + len(players) - 1, 3))
        shared = len(players), seeds, seed, lane, steps, filled, ended
        self._stretches = [
            Stretch(world.simulations[player.lane], np.zeros(1, np.int64), np.zeros(1), *shared)
            for player in players
        ]
        self.stretch = self._stretches[0]
        seats = [player.handle.value for player in players]
        handles = Handle(seats[0], seats[1:]), learner, Handle(self.stretch, self._stretches[1:])
        self._arguments = reset, step, *handles
        self._size = _SHORTEST
        # Stating the functions' types lets one compiled loop serve every world, from the cache.
        self._loop = loop.compile(
            (RESET, step_type(simulation), *map(numba.typeof, handles), numba.int64, numba.int64)
        )

    @property
    def steps(self) -> int:
        """How many the last stretch took, even if it then raised."""
        return self.stretch.steps.item()

    def run(self, steps: int, episodes: int = MOST_EPISODES) -> None:
        """One stretch of so many steps and episodes at most, but for whole rounds of the lanes."""
        lanes = list(zip(self._players, self._stretches, strict=True))
        self.stretch.steps[0] = self.stretch.filled[0] = 0
        for player, stretch in lanes:
            stretch.reward[0], stretch.ending[0] = 0, RUNNING if player.running else TERMINATED
        began = time.monotonic()
        try:
            fault = self._loop(*self._arguments, min(steps, self._size), episodes)
        except Exception as error:
            blame(error, "step")
        quick = time.monotonic() - began < PULSE / 4
        self._size = min(2 * self._size, _LONGEST) if quick else max(self._size // 2, 1)
        for player, stretch in lanes:
            player.running = stretch.ending.item() == RUNNING
            self._world.refresh(player.lane, stretch.reward.item(), stretch.ending.item())
        if fault != FINE:
            self._players[self.stretch.lane.item()].refuse(fault)
