"""Advice within Stable-Baselines3's own loop of collecting steps and training on them."""

import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from tutelage.agent.lanes import Lanes
from tutelage.arrays import Doubles
from tutelage.sb3 import bonuses, lessons, network
from tutelage.sb3.guide import DROPPED, KEPT, TAUGHT, Guide
from tutelage.sb3.heads import head_for
from tutelage.sb3.masks import Masked
from tutelage.sb3.steering import Steer, steer
from tutelage.sb3.trial import Trial

_LONGEST = 2000  # steps; a longer episode is judged in parts


class Rollouts(VecEnvWrapper):
    """The model's environment as its rollouts see it, from one reset on.

    Each step is *cued*, which reads the state and shifts the policy's outputs, and then *taken*.
    The shift lasts only that long, so callbacks find the policy as it is.
    """

    def __init__(self, model: Masked, env: VecEnv, guide: Guide):
        super().__init__(env)
        self._model, self._guide = model, guide
        self._head = head_for(env.action_space, guide.codec.schema, model.policy.squash_output)
        self._random = np.random.default_rng(model.seed)
        self._lanes = Lanes(guide.codec, guide.counsel)
        self._lanes.resume([None] * self.num_envs)
        self._payer = bonuses.Payer(guide.counsel.wiring)
        self._offers_masks = env.has_attr("action_masks")
        self._raw = guide.view.latest(env, model._last_obs)
        self._base = env.unwrapped
        self._infos = self._reset_infos = list(self._base.reset_infos)
        self._shift = ExitStack()
        self._steers: list[Steer] = []  # one for each step of this rollout

        self._trial: Trial | None = None
        self._guided = np.zeros(self.num_envs, np.bool_)
        self._counts = np.ones(self.num_envs, np.bool_)  # whether the trial saw the episode start
        self._returns, self._lengths = np.zeros((2, self.num_envs))
        self._news = False  # whether an episode has ended since the trial was last judged

    @property
    def was_borrowed(self) -> bool:
        """Whether something else has reset the environment since the last step."""
        return any(map(operator.is_not, self._reset_infos, self._base.reset_infos))

    @contextmanager
    def collecting(self, callback: BaseCallback, steps: int) -> Iterator[BaseCallback]:
        """`callback`, followed by one that cues each of so many steps."""
        cue = _Cue(self, steps)
        both = CallbackList([callback, cue])
        both.model = cue.model = self._model
        self._steers.clear()
        with self._shift:
            yield both

    def cue(self) -> None:
        """Shift the policy's next outputs, which are for the current state."""
        self._shift.enter_context(network.shifted(self._model.policy, self._steer))

    def _steer(self, outputs: Any) -> Doubles:
        self._catch_up()
        guide, lanes = self._guide, self._lanes
        masks = self._model.training_masks(self._infos, ask=self._offers_masks)
        lanes.read(self._raw, self._infos, masks)
        latest = steer(self._head, lanes, guide.kept, guide.trial, outputs, self._guided)
        self._steers.append(latest)
        if guide.trial:
            if len(guide.seen) * self.num_envs >= lessons.MOST_STATES:
                guide.seen.popleft()
            guide.seen.append((self._model._last_obs, latest))
        return latest.offsets

    def _catch_up(self) -> None:
        """Go on with the same episodes under any advice that has arrived."""
        guide = self._guide
        if self._lanes.counsel is not guide.counsel:
            memories, self._lanes = self._lanes.memories(), Lanes(guide.codec, guide.counsel)
            self._lanes.resume(memories)
            self._payer = bonuses.Payer(guide.counsel.wiring)
        if self._trial is not guide.trial:
            self._trial, self._counts = guide.trial, self._lengths == 0
            self._guided = np.arange(self.num_envs) % 2 == 0

    def step_async(self, actions: Any) -> None:
        self._shift.close()
        self._lanes.commit(self._head.execute(actions, self._steers[-1].opinions), actions)
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        self._raw, self._infos = self._guide.view.latest(self.venv, observations), list(infos)
        ended = dones.nonzero()[0].tolist()
        normalizer = self._model.get_vec_normalize_env()
        self._score(normalizer.old_reward if normalizer else rewards, dones)
        if (weights := self._payer.weights(self._guide.ages, self.num_envs)) is not None:
            paid = self._lanes.bonuses(self._reached(ended), infos) @ weights
            rewards = (rewards + bonuses.scaled(paid, normalizer, dones)).astype(np.float32)
        self._lanes.restart(ended)
        self._reset_infos = list(self._base.reset_infos)
        for lane in ended:
            self._infos[lane] = self._reset_infos[lane]
        return observations, rewards, dones, infos

    def _reached(self, ended: list[int]) -> Any:
        """The raw states that the step led to, before the lanes that `ended` were reset."""
        reached = deepcopy(self._raw) if ended else self._raw
        for lane in ended:
            last = self._guide.view.last(self.venv, self._infos[lane]["terminal_observation"])
            for key in last if isinstance(last, dict) else [...]:
                reached[key][lane] = last[key][0]
        return reached

    def reset(self) -> Any:
        raise NotImplementedError("A rollout goes on from the last reset of the model's own env.")

    def _score(self, rewards: Any, dones: Any) -> None:
        """Tell the trial of the episodes that end, and decide whether the next ones are guided."""
        trial = self._trial
        self._returns += rewards
        self._lengths += 1
        for lane in (dones | (self._lengths >= _LONGEST)).nonzero()[0].tolist():
            if trial:
                if self._counts[lane]:
                    trial.note(self._guided.item(lane), self._returns.item(lane))
                    self._news = True
                others = self._guided.sum() - self._guided[lane]
                self._guided[lane] = others + self._random.random() < self.num_envs / 2
            self._returns[lane], self._lengths[lane], self._counts[lane] = 0, 0, True

    @contextmanager
    def training(self) -> Iterator[None]:
        """Around an update, after which a trial may come to its verdict."""
        model, trial = self._model, self._guide.trial
        offsets = np.array([steer.offsets for steer in self._steers])
        anchors = self._head.anchors(np.array([steer.opposed for steer in self._steers]))
        with network.replayed(model.policy, model.rollout_buffer, offsets, anchors):
            yield
        if trial and self._news and len(self._guide.seen) * self.num_envs >= lessons.FEWEST_STATES:
            self._news = False
            model.logger.record("advice/lead", trial.lead)
            if (pays := trial.verdict()) is not None:
                self._settle(pays)

    def _settle(self, pays: bool) -> None:
        guide = self._guide
        if pays:
            lesson = lessons.Lesson(self._model.policy, self._head, guide.seen)
            guide.settle(TAUGHT if lesson.give(self._random) else KEPT, lesson.resistance)
        else:
            guide.settle(DROPPED)


class _Cue(BaseCallback):
    def __init__(self, rollouts: Rollouts, steps: int):
        super().__init__()
        self._rollouts, self._steps = rollouts, steps

    def _on_rollout_start(self) -> None:
        self._rollouts.cue()

    def _on_step(self) -> bool:
        if self.n_calls < self._steps:
            self._rollouts.cue()
        return True
