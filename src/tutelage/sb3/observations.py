"""From the observations that a policy gets, back to the raw ones that rules read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecTransposeImage

from tutelage.errors import TutelageError
from tutelage.worlds.spaces import Description, describe_spaces, leaves


class _ScaledArray(np.ndarray[Any, Any]):
    raw: Any = None  # which slices and results of arithmetic rightly do not inherit


class _ScaledDict(dict[str, Any]):
    raw: Any = None


class VecNormalize(vec_env.VecNormalize):
    """Stable-Baselines3's own, except that each observation carries its raw values as `.raw`.

    They cannot be worked out afterwards: scaling rounds and clips, by statistics that drift.
    """

    def normalize_obs(self, obs: Any) -> Any:
        plain = super().normalize_obs(obs)
        scaled = _ScaledDict(plain) if isinstance(plain, dict) else plain.view(_ScaledArray)
        scaled.raw = obs
        return scaled


def keep_raw(normalizer: vec_env.VecNormalize | None) -> None:
    """Make a plain VecNormalize one of ours, in place, because the user's script holds it too."""
    if type(normalizer) is vec_env.VecNormalize:
        normalizer.__class__ = VecNormalize


@dataclass(frozen=True)
class View:
    """How the policy's observations differ from the raw ones.

    Attributes:
        spaces: The raw observation's space, and the action's.
        scaled: Whether VecNormalize scales them.
    """

    spaces: Description
    scaled: bool

    @classmethod
    def of(cls, env: VecEnv) -> Self:
        raw = raw_env(env)
        if _is_scaled(raw):
            wrapper = type(raw).__name__
            raise TutelageError(
                f"Rules read raw values, and {wrapper} changes observations after VecNormalize "
                f"has scaled them. Wrap in the other order: VecNormalize({wrapper}(...))."
            )
        return cls(describe_spaces(raw.observation_space, raw.action_space), _is_scaled(env))

    def latest(self, env: VecEnv, observations: Any) -> Any:
        """The raw batch behind the `observations` that `env` has just given."""
        normalizer = vec_env.unwrap_vec_normalize(env) if self.scaled else None
        return self.batch(normalizer.old_obs if normalizer else observations)

    def last(self, env: VecEnv, observation: Any) -> Any:
        """The raw batch of one behind an episode's `terminal_observation`."""
        if normalizer := vec_env.unwrap_vec_normalize(env) if self.scaled else None:
            raw = getattr(observation, "raw", None)  # which a user's own subclass does not give
            observation = normalizer.unnormalize_obs(observation) if raw is None else raw
        return self.batch(observation)

    def batch(self, unscaled: Any) -> Any:
        """One observation or several as a batch, with images laid out as the raw ones are."""
        parts = {
            path: _batch(unscaled[path[0]] if path else unscaled, shape)
            for path, shape in self._shapes
        }
        return parts[()] if () in parts else {path[0]: part for path, part in parts.items()}

    @cached_property
    def _shapes(self) -> list[tuple[Any, tuple[int, ...]]]:
        return [(path, tuple(leaf["shape"])) for path, leaf in leaves(self.spaces["observation"])]


def raw_env(env: VecEnv) -> VecEnv:
    """What lies beneath scaling and transposing, down to any other wrapper that changes spaces."""
    while isinstance(env, VecEnvWrapper) and (
        isinstance(env, vec_env.VecNormalize | VecTransposeImage)
        or env.observation_space == env.venv.observation_space
    ):
        env = env.venv
    return env


def preview(env: VecEnv) -> Any:
    """Reset, and return raw observations. The seeds and options are kept for the next reset."""
    base = env.unwrapped
    kept = base._seeds, base._options
    observations = raw_env(env).reset()
    base._seeds, base._options = kept
    return observations


def _is_scaled(env: VecEnv) -> bool:
    normalizer = vec_env.unwrap_vec_normalize(env)
    return normalizer is not None and normalizer.norm_obs


def _batch(values: Any, shape: tuple[int, ...]) -> Any:
    array = np.asarray(values)
    if len(shape) == 3 and array.shape[-3:] != shape:  # the policy's images have channels first
        array = np.moveaxis(array, -3, -1)
    return array.reshape(-1, *shape)
