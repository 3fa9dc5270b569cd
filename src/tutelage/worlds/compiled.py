"""A pair of Numba functions as a Gymnasium environment, and as a world that trains compiled."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numba
import numpy as np
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from numpy.typing import ArrayLike, NDArray

from tutelage.arrays import Ints
from tutelage.errors import TutelageError
from tutelage.schema import RUNNING, TERMINATED, TRUNCATED
from tutelage.worlds.codec import Codec
from tutelage.worlds.simulation import (
    FAULT,
    RESET,
    Compiled,
    Reset,
    Simulation,
    Step,
    advance,
    start,
    step_type,
)
from tutelage.worlds.spaces import describe_spaces
from tutelage.worlds.world import World, blame, time_limit, wrappers

_SEED_RANGE = 2**63
CHANGING = ("state", "stream", "elapsed")  # parts of a simulation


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
    """A `CompiledEnv`, or a `SyncVectorEnv` of them, stepped without its Gymnasium methods.

    A compiled loop may step a lane's simulation itself, writing into that lane's row of
    `observations`, and then `refresh` it.

    Attributes:
        simulations: Per lane. `compiled` holds the first.
    """

    compiled: Compiled

    def __init__(self, env: Any):
        self._envs = envs = _lanes(env)
        first = envs[0]
        super().__init__(env, len(envs), first.observation_space, first.action_space, True)
        self.time_limit = time_limit(first)
        self.simulations: list[Simulation] = []
        for own, amounts in zip(envs, self.amounts, strict=True):
            simulation = own.unwrapped.compiled.simulation._replace(limit=time_limit(own) or 0)
            if self.codec.schema.continuous:
                simulation = simulation._replace(action=amounts)
            self.simulations.append(simulation)
        self.compiled = first.unwrapped.compiled._replace(simulation=self.simulations[0])
        for lane, own in enumerate(envs):
            try:
                own.reset(seed=0)  # Gymnasium's wrappers refuse to render before this.
            except Exception as error:
                blame(error, "reset")
            self.reset(lane, seed=0)

    @staticmethod
    def suits(env: Any) -> bool:
        """Whether all lanes have the same two functions, and no Python alters what those do."""
        envs = _lanes(env)
        return all(map(_is_plain, envs)) and len(set(map(_functions, envs))) == 1

    def reset(self, lane: int = 0, seed: int | None = None) -> None:
        try:
            ending = start(
                self.compiled.reset, self.simulations[lane], _seed(seed), self._rows[lane]
            )
        except Exception as error:
            blame(error, "reset")
        self.refresh(lane, 0.0, ending)

    def step(self, actions: Ints) -> None:
        step = self.compiled.step
        for lane, simulation in enumerate(self.simulations):
            try:
                reward, ending = advance(step, simulation, actions[lane], self._rows[lane])
            except Exception as error:
                blame(error, "step")
            self.refresh(lane, reward, ending)

    def render(self) -> Any:
        frames = super().render()
        return frames if self._envs[0] is self.env else frames[0]

    def refresh(self, lane: int = 0, reward: float = 0.0, ending: int = RUNNING) -> None:
        """Bring the other buffers up to `observations`. Raises WorldError after a `FAULT`."""
        if ending == FAULT:
            self.codec.check_finite(self._rows[lane])
        self._see(lane, self.codec.unflatten(self._rows[lane]), {})
        self._score(lane, reward, ending == TERMINATED, ending == TRUNCATED)

    def position(self) -> dict[str, NDArray[Any]]:
        """A copy of all that changes in the simulations, lane after lane."""
        return {
            name: np.concatenate([getattr(simulation, name) for simulation in self.simulations])
            for name in CHANGING
        }

    def go_to(self, position: Mapping[str, NDArray[Any]]) -> None:
        """Return to a `position`, to which the `observations` of that moment have been added."""
        self.observations[:] = position["observations"]
        for name in CHANGING:
            rest = position[name]
            for simulation in self.simulations:
                own = getattr(simulation, name)
                own[:], rest = rest[: len(own)], rest[len(own) :]
        for lane in range(self.lanes):
            self.refresh(lane)


def _lanes(env: Any) -> list[Any]:
    return list(env.envs) if type(env) is SyncVectorEnv else [env]


def _is_plain(env: Any) -> bool:
    inner, plain = type(env.unwrapped), (OrderEnforcing, PassiveEnvChecker, TimeLimit)
    return (
        (inner.reset, inner.step) == (CompiledEnv.reset, CompiledEnv.step)
        and not hasattr(env.unwrapped, "action_masks")
        and all(type(layer) in plain for layer in wrappers(env))
    )


def _functions(env: Any) -> tuple[Any, ...]:
    return tuple(getattr(function, "py_func", function) for function in env.unwrapped.compiled[:2])
