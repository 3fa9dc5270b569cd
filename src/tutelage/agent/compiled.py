"""Running a compiled loop in stretches short enough for Ctrl-C to get through."""

import time
from typing import Any

import numba
import numpy as np

from tutelage.agent.handles import Handle
from tutelage.agent.kernels import FINE
from tutelage.agent.loops import Stretch
from tutelage.agent.player import Player
from tutelage.agent.signals import PULSE
from tutelage.draws import Stream, new_stream
from tutelage.worlds.compiled import CompiledWorld
from tutelage.worlds.simulation import RESET, RUNNING, TERMINATED, step_type
from tutelage.worlds.world import blame

_MOST_EPISODES = 1024
# A learner may be idle for a while and then work hard, so quick stretches never grow past this.
_LONGEST = 4096
_SHORTEST = 16


class CompiledLoop:
    """One of the kernels in `loops`, bound to a world, a player and a learner."""

    def __init__(
        self,
        loop: Any,
        world: CompiledWorld,
        player: Player,
        learner: Handle[Any],
        seeds: Stream | None = None,
    ):
        self._world, self._player = world, player
        reset, step, simulation = world.compiled
        seed, steps, ending, filled = np.zeros((4, 1), np.int64)
        seeds = new_stream() if seeds is None else seeds
        ended = np.zeros((_MOST_EPISODES, 3))
        self.stretch = Stretch(simulation, seeds, seed, steps, ending, np.zeros(1), filled, ended)
        handles = player.handle, learner, Handle(self.stretch)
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

    def run(self, steps: int, episodes: int = _MOST_EPISODES) -> None:
        """One stretch of at most so many steps and episodes."""
        stretch, player = self.stretch, self._player
        stretch.steps[0] = stretch.filled[0] = stretch.reward[0] = 0
        stretch.ending[0] = RUNNING if player.running else TERMINATED
        began = time.monotonic()
        try:
            fault = self._loop(*self._arguments, min(steps, self._size), episodes)
        except Exception as error:
            blame(error, "step")
        quick = time.monotonic() - began < PULSE / 4
        self._size = min(2 * self._size, _LONGEST) if quick else max(self._size // 2, 1)
        player.running = stretch.ending.item() == RUNNING
        self._world.refresh(stretch.reward.item(), stretch.ending.item())
        if fault != FINE:
            player.refuse(fault)
