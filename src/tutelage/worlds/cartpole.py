"""CartPole as a compiled world: the worked example.

The dynamics are those of Barto, Sutton and Anderson (1983), with the constants and the Euler
integration of Gymnasium's `CartPole-v1`.
"""

import math

import numpy as np
from gymnasium import spaces

from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream, uniform
from tutelage.jit import kernel
from tutelage.worlds.compiled import CompiledEnv

GRAVITY, PUSH, SECONDS = 9.8, 10.0, 0.02
POLE_MASS, TOTAL_MASS, HALF_LENGTH = 0.1, 1.1, 0.5
TRACK_END, FALLEN = 2.4, math.radians(12)


@kernel
def reset(state: Doubles, stream: Stream, observation: Doubles) -> None:
    for entry in range(4):
        observation[entry] = state[entry] = 0.1 * uniform(stream) - 0.05


@kernel
def step(state: Doubles, action: Ints, stream: Stream, observation: Doubles) -> tuple[float, bool]:
    position, velocity, angle, spin = state[0], state[1], state[2], state[3]
    sin, cos = math.sin(angle), math.cos(angle)
    force = PUSH if action[0] == 1 else -PUSH
    thrust = (force + POLE_MASS * HALF_LENGTH * spin**2 * sin) / TOTAL_MASS
    inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * cos**2 / TOTAL_MASS)
    spin_rate = (GRAVITY * sin - cos * thrust) / inertia
    acceleration = thrust - POLE_MASS * HALF_LENGTH * spin_rate * cos / TOTAL_MASS

    observation[0] = state[0] = position + SECONDS * velocity
    observation[1] = state[1] = velocity + SECONDS * acceleration
    observation[2] = state[2] = angle + SECONDS * spin
    observation[3] = state[3] = spin + SECONDS * spin_rate
    return 1.0, abs(state[0]) > TRACK_END or abs(state[2]) > FALLEN


def cartpole() -> CompiledEnv:
    """The environment that is registered as `tutelage/CartPole-v0`."""
    high = np.array([2 * TRACK_END, np.inf, 2 * FALLEN, np.inf], np.float32)
    return CompiledEnv(reset, step, np.zeros(4), spaces.Box(-high, high), spaces.Discrete(2))
