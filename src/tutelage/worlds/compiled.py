"""A pair of Numba functions as a Gymnasium environment, and as a world that trains compiled."""

from typing import Any

import gymnasium
import numba
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from numpy.typing import ArrayLike

from tutelage.arrays import Ints
from tutelage.errors import TutelageError
from tutelage.worlds.codec import Codec
from tutelage.worlds.simulation import (
    FAULT,
    RESET,
    TERMINATED,
    TRUNCATED,
    Compiled,
    Reset,
    Simulation,
    Step,
    advance,
    start,
    step_type,
)
from tutelage.worlds.spaces import describe_spaces
from tutelage.worlds.world import World, blame, wrappers

_SEED_RANGE = 2**63


class CompiledEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium environment whose dynamics are two functions that Numba can compile.

    Args:
        reset: `reset(state, stream, observation)` starts an episode.
        step: `step(state, action, stream, observation)` returns `(reward, terminated)`. `action`
            holds one number per component: int64, or float64 if any is continuous. Both functions
            change `state` and write every entry of the flat `observation` in place, and draw from
            `stream` by `tutelage.draws`.
        state: The first value of the float64 array that holds all that the world remembers,
            its settings included.
        observation_space: Any space of fixed arrays of numbers.
        action_space: Any space that an agent can choose from.
    """

    def __init__(
        self,
        reset: Reset,
        step: Step,
        state: ArrayLike,
        observation_space: gymnasium.Space[Any],
        action_space: gymnasium.Space[Any],
    ):
        self.observation_space, self.action_space = observation_space, action_space
        self._codec = Codec(describe_spaces(observation_space, action_space))
        if self._codec.notices:
            raise TutelageError(f"A compiled world shows only numbers. {self._codec.notices[0]}")
        fields = self._codec.schema.fields
        labels = np.concatenate([np.full(field.size, field.categorical) for field in fields])
        widest = np.finfo(np.float64).max
        simulation = Simulation(
            state=np.array(state, np.float64).ravel(),
            stream=self.np_random.integers(_SEED_RANGE, size=1, dtype=np.uint64),
            elapsed=np.zeros(1, np.int64),
            limit=0,
            shifts=np.array(self._codec.shifts, np.int64),
            real=self._codec.real,
            action=np.zeros(len(self._codec.shifts), float if self._codec.real.any() else np.int64),
            low=np.where(labels, np.concatenate([field.low for field in fields]), -widest),
            high=np.where(labels, np.concatenate([field.high for field in fields]), widest),
            single=np.concatenate([np.full(field.size, field.single) for field in fields]),
        )
        step = _compile(step, step_type(simulation))
        self.compiled = Compiled(_compile(reset, RESET), step, simulation)
        self.state = simulation.state
        self._observation = np.zeros(len(labels))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        start(self.compiled.reset, self.compiled.simulation, _seed(seed), self._observation)
        return self._codec.unflatten(self._observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        _, step, simulation = self.compiled
        simulation.action[:] = numbers = self._codec.numbers(action)
        slots = np.where(simulation.real, 0, numbers).astype(np.int64) - simulation.shifts
        reward, ending = advance(step, simulation, slots, self._observation)
        return self._codec.unflatten(self._observation), reward, ending == TERMINATED, False, {}


def _compile(function: Any, kind: Any) -> Any:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = function if numba.extending.is_jitted(function) else numba.njit(function)
    wanted = kind.signature
    if wanted.args not in dispatcher.overloads:
        dispatcher.compile(wanted)
    if dispatcher.overloads[wanted.args].signature != wanted:
        raise TutelageError(
            f"`{function.__name__}` was already compiled to return something other than "
            f"{wanted.return_type}. Return a float and a bool from step, and nothing from reset."
        )
    return dispatcher


def _seed(seed: int | None) -> int:
    return -1 if seed is None else int(seed) % _SEED_RANGE


class CompiledWorld(World):
    """A `CompiledEnv`, stepped without its Gymnasium methods.

    A compiled loop may step `compiled` itself, writing into `observations[0]`, and then `refresh`.
    """

    compiled: Compiled

    def __init__(self, env: Any):
        super().__init__(env, 1, env.observation_space, env.action_space, ignore_mask=True)
        reset, step, simulation = env.unwrapped.compiled
        if self.codec.schema.continuous:
            simulation = simulation._replace(action=self.amounts[0])
        self.compiled = Compiled(reset, step, simulation._replace(limit=self.time_limit or 0))
        try:
            env.reset(seed=0)  # Gymnasium's wrappers refuse to render before this.
        except Exception as error:
            blame(error, "reset")
        self.reset(0, seed=0)

    @staticmethod
    def suits(env: Any) -> bool:
        """Whether no Python, in a wrapper or a subclass, alters what the two functions do."""
        inner = type(env.unwrapped)
        plain = (OrderEnforcing, PassiveEnvChecker, TimeLimit)
        return (
            (inner.reset, inner.step) == (CompiledEnv.reset, CompiledEnv.step)
            and not hasattr(env.unwrapped, "action_masks")
            and all(type(layer) in plain for layer in wrappers(env))
        )

    def reset(self, lane: int = 0, seed: int | None = None) -> None:
        reset, _, simulation = self.compiled
        try:
            ending = start(reset, simulation, _seed(seed), self._rows[0])
        except Exception as error:
            blame(error, "reset")
        self.refresh(0.0, ending)

    def step(self, actions: Ints) -> None:
        _, step, simulation = self.compiled
        try:
            reward, ending = advance(step, simulation, actions[0], self._rows[0])
        except Exception as error:
            blame(error, "step")
        self.refresh(reward, ending)

    def refresh(self, reward: float = 0.0, ending: int = 0) -> None:
        """Bring the other buffers up to `observations`. Raises WorldError after a `FAULT`."""
        if ending == FAULT:
            self.codec.check_finite(self._rows[0])
        self._see(0, self.codec.unflatten(self._rows[0]), {})
        self._score(0, reward, ending == TERMINATED, ending == TRUNCATED)
