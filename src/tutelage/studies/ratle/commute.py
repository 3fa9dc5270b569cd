"""The world of the paper's Figure 10: two routes from work to home, one slightly better."""

import gymnasium
import numpy as np

from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream
from tutelage.jit import kernel
from tutelage.worlds.compiled import CompiledEnv

WORK, JUNCTION, HOME = range(3)
NAKOMA, UNIVERSITY, MIDVALE = range(3)
NAKOMA_REWARD, MIDVALE_REWARD = 0.9, 0.8


@kernel
def _arrive(place: int, state: Doubles, observation: Doubles) -> None:
    state[0] = place
    observation[WORK], observation[JUNCTION] = place == WORK, place == JUNCTION


@kernel
def reset(state: Doubles, stream: Stream, observation: Doubles) -> None:
    _arrive(WORK, state, observation)


@kernel
def step(state: Doubles, action: Ints, stream: Stream, observation: Doubles) -> tuple[float, bool]:
    """Take a road. One that does not start here leaves the agent where it is."""
    place, reward = int(state[0]), 0.0
    if place == WORK and action[0] == NAKOMA:
        place, reward = HOME, NAKOMA_REWARD
    elif place == WORK and action[0] == UNIVERSITY:
        place = JUNCTION
    elif place == JUNCTION and action[0] == MIDVALE:
        place, reward = HOME, MIDVALE_REWARD
    _arrive(place, state, observation)
    return reward, place == HOME


def commute() -> gymnasium.Env[np.ndarray, int]:
    spaces = gymnasium.spaces.Box(0, 1, (2,)), gymnasium.spaces.Discrete(3)
    return gymnasium.wrappers.TimeLimit(CompiledEnv(reset, step, [WORK], *spaces), 20)
