"""What every world offers: episodes that run side by side, seen through flat arrays."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit

from tutelage.arrays import Ints
from tutelage.errors import TutelageError
from tutelage.schema import RUNNING, TERMINATED, TRUNCATED, Schema
from tutelage.worlds.codec import Codec, WorldError
from tutelage.worlds.spaces import describe_spaces, info_fields
from tutelage.worlds.user_code import UserCodeError

OLD_GYM = (
    "This environment follows old Gym's interface. Subclass gymnasium.Env, let "
    "reset(self, *, seed=None, options=None) return (observation, info), and let step return five "
    "values: (observation, reward, terminated, truncated, info)."
)
# How old Gym's interface fails inside Gymnasium's wrappers, before we see its results.
_OLD_GYM_SIGNS = re.compile(r"expected 5, got 4|reset\(\) got an unexpected keyword argument")


class World(ABC):
    """An environment as flat arrays, which `reset` and `step` overwrite in place.

    After an episode ends, its lane holds the true last observation until `reset`.

    Attributes:
        env_id: The Gymnasium id, if there is one and the spaces are still that id's.
        time_limit: The steps after which Gymnasium truncates an episode, if that is known.
        observations, masks, rewards: One row or entry per lane. Masks have a flag per slot.
        amounts: Per lane and component, what `step` is to take if the component is continuous.
        endings: Per lane: `RUNNING`, `TRUNCATED` or `TERMINATED`.
        raw, infos: Per lane, the observation and `info` as the environment gave them.
        waiting: Per lane, whether `reset` was put off. Some vector environments spend a step on
            starting a lane anew: that step ignores the lane's action and is no transition.
        masked: Whether the environment has given a mask that is honoured.
        compiled: None, or the functions and arrays by which a compiled loop can step this world.
        single: If its lanes are copies that were made for it, makes a world of one more such copy.
        notices: What the user should be told once.
    """

    compiled: Any = None

    def __init__(
        self,
        env: Any,
        lanes: int,
        observation_space: gymnasium.Space[Any],
        action_space: gymnasium.Space[Any],
        ignore_mask: bool,
    ):
        self.env = env
        self.lanes = lanes
        self.env_id: str | None = None
        self.time_limit = time_limit(env)
        self.remake: Callable[..., World | None] | None = None
        self.single: Callable[..., World] | None = None
        self.spaces_description = describe_spaces(observation_space, action_space)
        self.codec = Codec(self.spaces_description)
        self.notices = list(self.codec.notices)
        self.observations = np.zeros((lanes, self.codec.schema.observation_size))
        self.masks = np.ones((lanes, self.codec.schema.first_slots[-1]), np.bool_)
        self.amounts = np.tile(
            [float(c.level(0)) for c in self.codec.schema.components], (lanes, 1)
        )
        self.rewards = np.zeros(lanes)
        self.endings = np.zeros(lanes, np.int64)
        self.waiting = np.zeros(lanes, np.bool_)
        self.raw: list[Any] = [None] * lanes
        self.infos: list[dict[str, Any]] = [{} for _ in range(lanes)]
        self.masked = False
        self._ignore_mask = ignore_mask
        self._rows = list(self.observations)
        self._schema = self.codec.schema

    @property
    def schema(self) -> Schema:
        """The flattened spaces, with the numbers in `info` now or whenever this was last read."""
        seen = {field.path: field for field in (*info_fields(self.infos[0]), *self._schema.info)}
        if len(seen) > len(self._schema.info):
            self._schema = replace(self._schema, info=tuple(seen.values()))
        return self._schema

    @abstractmethod
    def reset(self, lane: int = 0, seed: int | None = None) -> None:
        """Start an episode in one lane."""

    @abstractmethod
    def step(self, actions: Ints) -> None:
        """Advance every lane by its rows of `amounts` and of `actions`, which holds slots."""

    def copy(self, **env_args: Any) -> "World | None":
        """A second world made like this one but for `env_args`, or None if there can be none."""
        return self.remake(**env_args) if self.remake else None

    def render(self) -> Any:
        """The first lane, in the environment's render mode."""
        try:
            return self.env.render()
        except Exception as error:
            blame(error, "render")

    def close(self) -> None:
        """Close the environment, unless the user made it and so still owns it."""
        if self.remake:
            try:
                self.env.close()
            except Exception as error:
                blame(error, "close")

    def _see(self, lane: int, observation: Any, info: Any, mask: Any = None) -> None:
        if not isinstance(info, dict):
            raise WorldError(f"`info` should be a dictionary, not {info!r:.80}. Return {{}}.")
        self.raw[lane] = observation
        self.infos[lane] = info
        self.codec.flatten(observation, self._rows[lane])
        if mask is None:
            mask = info.get("action_mask")
        if mask is not None and not self._ignore_mask:
            self.masked = True
            self.codec.read_mask(mask, self.masks[lane])
        elif self.masked:
            self.masks[lane] = True

    def _score(self, lane: int, reward: Any, terminated: Any, truncated: Any) -> None:
        if type(reward) is not float:
            try:
                reward = float(np.asarray(reward).item())
            except (TypeError, ValueError):
                raise WorldError(f"The reward is {reward!r:.80}. Return one number.") from None
        if not math.isfinite(reward):
            raise WorldError(f"The reward is {reward}. Rewards must be finite.")
        self.rewards[lane] = reward
        self.endings[lane] = TERMINATED if terminated else TRUNCATED if truncated else RUNNING


def wrappers(env: Any) -> list[Any]:
    """The wrappers around a single environment, outermost first."""
    return [env, *wrappers(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def time_limit(env: Any) -> int | None:
    """The steps after which Gymnasium truncates an episode, if that is known."""
    limits = [part._max_episode_steps for part in wrappers(env) if isinstance(part, TimeLimit)]
    limit: int | None = min(limits, default=env.spec and env.spec.max_episode_steps)
    return limit


def blame(error: Exception, method: str) -> NoReturn:
    """Raise what an exception from the environment's `method` means to the user."""
    if isinstance(error, TutelageError):
        raise error
    if isinstance(error, gymnasium.error.DependencyNotInstalled):
        raise TutelageError(str(error)) from None
    if _OLD_GYM_SIGNS.search(str(error)):
        raise TutelageError(OLD_GYM) from None
    raise UserCodeError(f"The environment's {method} raised {error!r}.") from error


class SingleWorld(World):
    """One ordinary environment."""

    def __init__(self, env: gymnasium.Env[Any, Any], ignore_mask: bool):
        super().__init__(env, 1, env.observation_space, env.action_space, ignore_mask)
        asks = not ignore_mask and env.has_wrapper_attr("action_masks")
        self._action_masks = env.get_wrapper_attr("action_masks") if asks else None
        self.reset(0, seed=0)

    def reset(self, lane: int = 0, seed: int | None = None) -> None:
        try:
            result = self.env.reset(seed=None if seed is None else int(seed))
            mask = self._action_masks() if self._action_masks else None
        except Exception as error:
            blame(error, "reset")
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            raise TutelageError(OLD_GYM)
        self._see(0, result[0], result[1], mask)
        self._score(0, 0.0, False, False)

    def step(self, actions: Ints) -> None:
        action = self.codec.action(actions[0], self.amounts[0])
        try:
            result = self.env.step(action)
            mask = self._action_masks() if self._action_masks else None
        except Exception as error:
            blame(error, "step")
        try:
            observation, reward, terminated, truncated, info = result
        except (TypeError, ValueError):
            raise TutelageError(OLD_GYM) from None
        self._see(0, observation, info, mask)
        self._score(0, reward, terminated, truncated)
