"""Stable-Baselines3's on-policy algorithms, as their users see them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import stable_baselines3
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from tutelage.agent.advisers import Adviser
from tutelage.agent.counsel import AnyAdvice
from tutelage.errors import TutelageError
from tutelage.sb3.guide import Guide
from tutelage.sb3.masks import Masked
from tutelage.sb3.observations import View, keep_raw, preview
from tutelage.sb3.predicting import Predictor
from tutelage.sb3.rollouts import Rollouts
from tutelage.worlds.codec import select_lane


class Advised(Masked):
    """Adds advice to PPO, A2C or a subclass of either: `class Mine(Advised, MyPPO)`.

    Attributes:
        advice_record, advice_functions: The advice as it is saved, and as `load` finds it.
    """

    advice_record: dict[str, Any] | None = None
    advice_functions: Mapping[str, Adviser] = MappingProxyType({})
    # A file with NEVER rules names this. Plain PPO lacks it, so cannot load one and break them.
    NEVER_rules_need_tutelage_sb3 = torch.zeros(0)

    _guide: Guide | None = None
    _rollouts: Rollouts | None = None
    _predictor: Predictor | None = None

    def advise(self, advice: AnyAdvice, *, source: str | None = None) -> bool:
        """Give advice, whole or not at all. Return False if the model already had it.

        A callback may call this too. The advice holds from the next step, and in `predict`.

        Args:
            advice: Anything that `tutelage.Agent.advise` takes.
            source: What messages call it.
        """
        is_new = self._open_guide().take(advice, self.num_timesteps, source, self._sample)
        if is_new:
            self._predictor = None
        return is_new

    @property
    def advice_status(self) -> dict[str, str]:
        """By label, whether each suggestion is "on trial", "dropped", "taught" or "kept"."""
        return self._guide.status if self._guide else {}

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        *,
        info: Any = None,
        action_masks: Any = None,
        raw: Any = None,
    ) -> tuple[Any, Any]:
        """The action for one observation or a batch, and the `state` to pass to the next call.

        Args:
            info: The environment's, or one for each observation. Required if advice reads it.
            action_masks: Likewise. A model that was trained under masks needs them here or in
                `info`.
            raw: The observation before VecNormalize, if it does not carry that itself.
        """
        advised = bool(self._guide and self._guide.sways)
        if not (advised or self.trained_under_masks) and info is None and action_masks is None:
            return super().predict(observation, None, episode_start, deterministic)
        if not (self._predictor and self._predictor.advised == advised):
            self._predictor = Predictor(self, self._guide if advised else None)
        return self._predictor.predict(
            observation, state, episode_start, deterministic, info, action_masks, raw
        )

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
    ) -> bool:
        self._rollouts = self._rollouts or Rollouts(self, env, self._open_guide())
        with self._rollouts.collecting(callback, n_rollout_steps) as cueing:
            return super().collect_rollouts(self._rollouts, cueing, rollout_buffer, n_rollout_steps)

    def train(self) -> None:
        assert self._rollouts, "No rollout has been collected."
        with self._rollouts.training():
            super().train()

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        if self._guide and not self._guide.counsel.history:
            self._guide = self._predictor = None  # nothing ties it to the old environment
        env = self._wrap_env(env, self.verbose)
        self._check(env)
        super().set_env(env, force_reset)
        keep_raw(self._vec_normalize_env)
        self._rollouts = None

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        if self._guide and self._guide.counsel.history:
            self.advice_record = self._guide.record()
            self.advice_functions = self._guide.counsel.functions
        super().save(path, exclude, include)

    def __getstate__(self) -> dict[str, Any]:
        """For copying and pickling, which must leave out the addresses that kernels are given."""
        return vars(self) | {"_rollouts": None, "_predictor": None}

    def _setup_model(self) -> None:
        super()._setup_model()
        keep_raw(self._vec_normalize_env)
        if self.advice_record:
            self._guide = Guide.restore(self.advice_record, self.advice_functions)
        if self.env:
            self._check(self.env)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> tuple[int, BaseCallback]:
        bound = self.trained_under_masks or (self._guide and self._guide.forbids)
        if bound and (self._rollouts is None or self._rollouts.was_borrowed):
            self._last_obs = None  # masks and NEVER need the true state, and we have lost track
        before = self._last_obs
        prepared = super()._setup_learn(*args, **kwargs)
        if self._last_obs is not before:  # the environment was reset
            self._rollouts = None
        return prepared

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_guide", "_rollouts", "_predictor"]

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        states, tensors = super()._get_torch_save_params()
        if self._guide and self._guide.forbids:
            tensors = [*tensors, "NEVER_rules_need_tutelage_sb3"]
        return states, tensors

    def _open_guide(self) -> Guide:
        if self._guide is None:
            env = self._needed_env()
            if self._last_obs is None:
                preview(env)  # to see what `info` holds
            self._guide = Guide.of(env)
        return self._guide

    def _sample(self) -> Any:
        """A raw observation."""
        env, last = self._needed_env(), self._last_obs
        return select_lane(preview(env) if last is None else View.of(env).latest(env, last), 0)

    def _needed_env(self) -> VecEnv:
        if self.env is None:
            raise TutelageError(
                "This advice has to be checked against the environment, and the model has none. "
                "Load it with env=..., or call set_env."
            )
        return self.env

    def _check(self, env: VecEnv) -> None:
        """Refuse an environment in which the rules would read other things than they did."""
        if self._guide and (view := View.of(env)) != self._guide.view:
            trained = "with" if self._guide.view.scaled else "without"
            raise TutelageError(
                f"The model was trained {trained} VecNormalize. Wrap this environment as that one."
                if view.scaled != self._guide.view.scaled
                else "This environment's raw observations or actions differ from those that the "
                "advice was written for. Give the environment that the model trained on."
            )


class PPO(Advised, stable_baselines3.PPO):
    """Proximal policy optimisation that takes advice, and honours action masks."""


class A2C(Advised, stable_baselines3.A2C):
    """Advantage actor-critic that takes advice, and honours action masks."""
