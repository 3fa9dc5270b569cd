"""A Gymnasium vector environment, in any autoreset mode."""

from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from tutelage.arrays import Ints
from tutelage.worlds.world import World, blame

_POOLS = (SyncVectorEnv, AsyncVectorEnv)


class VectorWorld(World):
    """Lanes that step together.

    A lane that has ended starts anew in the way that the environment expects: by a reset of that
    lane alone, by the observation that came with the ending, or by `waiting` for the next step.
    Only the first way can honour a seed. Where it is not open, resetting a lane that is still
    running restarts every lane, and the caller must then reset them all.
    """

    def __init__(self, env: VectorEnv[Any, Any, Any], ignore_mask: bool):
        spaces = env.single_observation_space, env.single_action_space
        super().__init__(env, env.num_envs, *spaces, ignore_mask)
        # Pools share one metadata dictionary per environment class, so their attribute is safer.
        declared = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(getattr(env.unwrapped, "autoreset_mode", declared))
        # Wrappers and hand-vectorised environments may ignore or refuse a partial reset.
        self._resets_one_lane = self._mode is AutoresetMode.DISABLED or isinstance(env, _POOLS)
        self._has_action_masks = not ignore_mask and self._offers_masks()
        self._starts: dict[int, tuple[Any, ...]] = {}  # episodes begun, that `reset` will reveal
        self._reset_lanes(seed=0)
        self._starts.clear()

    def reset(self, lane: int = 0, seed: int | None = None) -> None:
        seed = None if seed is None else int(seed)
        if self._resets_one_lane:
            chosen = np.arange(self.lanes) == lane
            seeds = [seed if flag else None for flag in chosen]
            self._reset_lanes(seed=seeds, options={"reset_mask": chosen})
        elif lane not in self._starts:
            if self.endings[lane]:
                self.waiting[lane] = True
            else:
                self._reset_lanes(seed=seed)
        if lane in self._starts:
            self._see(lane, *self._starts.pop(lane))
        self._score(lane, 0.0, False, False)

    def step(self, actions: Ints) -> None:
        space = self.env.single_action_space
        idle = self.waiting | (self.endings > 0)
        rows = np.where(idle[:, None], self.codec.schema.first_slots[:-1], actions)
        own = list(map(self.codec.action, rows, self.amounts))
        empty: Any = create_empty_array(space, self.lanes)
        batch = concatenate(space, own, empty)
        try:
            observations, rewards, terminated, truncated, infos = self.env.step(batch)
        except Exception as error:
            blame(error, "step")
        self._starts.clear()
        self.waiting[:] = False
        for lane, state in enumerate(self._states(observations, infos)):
            self._score(lane, rewards[lane], terminated[lane], truncated[lane])
            if self.endings[lane] and self._mode is AutoresetMode.SAME_STEP:
                info = state[1]
                self._see(lane, info.pop("final_obs"), info.pop("final_info", {}))
                self._starts[lane] = state
            else:
                self._see(lane, *state)

    def render(self) -> Any:
        frames = super().render()
        return frames[0] if frames is not None else None

    def _reset_lanes(self, **arguments: Any) -> None:
        chosen = arguments.get("options", {}).get("reset_mask", np.ones(self.lanes, np.bool_))
        try:
            observations, infos = self.env.reset(**arguments)
        except Exception as error:
            blame(error, "reset")
        states = self._states(observations, infos)
        for lane in np.flatnonzero(chosen).tolist():
            self._starts[lane] = states[lane]
            self._see(lane, *states[lane])
        self.waiting[chosen] = False

    def _states(self, observations: Any, infos: Any) -> list[tuple[Any, dict[str, Any], Any]]:
        """Each lane's observation, info and mask."""
        lanes = range(self.lanes)
        if not isinstance(infos, list):
            infos = [lane_info(infos, lane) for lane in lanes]
        masks = self._masks() if self._has_action_masks else [None for _ in lanes]
        observations = iterate(self.env.observation_space, observations)
        return list(zip(observations, infos, masks, strict=True))

    def _offers_masks(self) -> bool:
        inner = self.env.unwrapped
        if isinstance(inner, _POOLS):
            return all(inner.call("has_wrapper_attr", "action_masks"))
        return hasattr(inner, "action_masks")

    def _masks(self) -> Any:
        inner = self.env.unwrapped
        try:
            return inner.call("action_masks") if isinstance(inner, _POOLS) else inner.action_masks()
        except Exception as error:
            blame(error, "action_masks")


def lane_info(infos: dict[str, Any], lane: int) -> dict[str, Any]:
    """One lane's part of a batched `info`, in which `_key` flags the lanes that have `key`."""
    return {
        key: lane_info(value, lane) if isinstance(value, dict) else value[lane]
        for key, value in infos.items()
        if not (key.startswith("_") and key[1:] in infos)
        and (isinstance(value, dict) or np.ndim(value) > 0)
        and (f"_{key}" not in infos or infos[f"_{key}"][lane])
    }
