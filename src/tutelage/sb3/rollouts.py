"""Advice within Stable-Baselines3's own loop of collecting steps and training on them."""

import operator
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from tutelage.agent.batches import Opinions
from tutelage.arrays import Doubles
from tutelage.sb3 import network
from tutelage.sb3.guide import Guide
from tutelage.sb3.heads import head_for
from tutelage.sb3.lanes import Lanes
from tutelage.sb3.trial import Trial

_LONGEST = 2000  # steps; a longer episode is judged in parts
_LESSON_STATES = 2048


class Rollouts(VecEnvWrapper):
    """The model's environment as its rollouts see it, from one reset on.

    Each step is *cued*, which reads the state and shifts the policy's outputs, and then *taken*.
    The shift lasts only that long, so callbacks find the policy as it is.
    """

    def __init__(self, model: OnPolicyAlgorithm, env: VecEnv, guide: Guide):
        super().__init__(env)
        self._model, self._guide = model, guide
        self._head = head_for(env.action_space, guide.codec.schema, model.policy.squash_output)
        self._random = np.random.default_rng(model.seed)
        self._lanes = Lanes(guide.codec, guide.counsel)
        self._lanes.resume([None] * self.num_envs)
        self._raw = guide.view.latest(env, model._last_obs)
        self._base = env.unwrapped
        self._infos = self._reset_infos = list(self._base.reset_infos)
        self._shift = ExitStack()
        self._offsets: list[Doubles] = []
        self._opinions: Opinions

        self._trial: Trial | None = None
        self._guided = np.zeros(self.num_envs, np.bool_)
        self._counts = np.ones(self.num_envs, np.bool_)  # whether the trial saw the episode start
        self._returns, self._lengths = np.zeros((2, self.num_envs))
        self._news = False  # whether an episode has ended since the trial was last judged
        self._seen: deque[tuple[Any, Opinions]] = deque(maxlen=1 + _LESSON_STATES // self.num_envs)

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
        self._offsets.clear()
        with self._shift:
            yield both

    def cue(self) -> None:
        """Shift the policy's next outputs, which are for the current state."""
        self._shift.enter_context(network.shifted(self._model.policy, self._steer))

    def _steer(self, outputs: Any) -> Doubles:
        self._catch_up()
        self._opinions = opinions = self._lanes.read(self._raw, self._infos)
        if insist := bool(self._trial and self._trial.opening):
            self._seen.append((self._model._last_obs, opinions))
        self._offsets.append(self._head.offsets(outputs, opinions, self._guided, insist))
        return self._offsets[-1]

    def _catch_up(self) -> None:
        """Go on with the same episodes under any advice that has arrived."""
        guide = self._guide
        if self._lanes.counsel is not guide.counsel:
            memories, self._lanes = self._lanes.memories(), Lanes(guide.codec, guide.counsel)
            self._lanes.resume(memories)
        if self._trial is not guide.trial:
            self._trial, self._counts = guide.trial, self._lengths == 0
            share = guide.trial.share if guide.trial else 0
            self._guided = np.arange(self.num_envs) < round(share * self.num_envs + 0.01)
            self._seen.clear()

    def step_async(self, actions: Any) -> None:
        self._shift.close()
        self._lanes.commit(self._head.execute(actions, self._opinions), actions)
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        self._raw, self._infos = self._guide.view.latest(self.venv, observations), list(infos)
        ended = dones.nonzero()[0].tolist()
        self._lanes.restart(ended)
        self._reset_infos = list(self._base.reset_infos)
        for lane in ended:
            self._infos[lane] = self._reset_infos[lane]
        normalizer = self._model.get_vec_normalize_env()
        self._score(normalizer.old_reward if normalizer else rewards, dones)
        return observations, rewards, dones, infos

    def reset(self) -> Any:
        raise NotImplementedError("A rollout goes on from the last reset of the model's own env.")

    def _score(self, rewards: Any, dones: Any) -> None:
        """Tell the trial of the episodes that end, and decide whether the next ones are guided."""
        trial = self._trial
        self._returns += rewards
        self._lengths += 1
        if trial:
            trial.steps += self.num_envs
        for lane in (dones | (self._lengths >= _LONGEST)).nonzero()[0].tolist():
            if trial:
                if self._counts[lane]:
                    trial.note(self._guided.item(lane), self._returns.item(lane))
                    self._news = True
                others = self._guided.sum() - self._guided[lane]
                self._guided[lane] = others + self._random.random() < trial.share * self.num_envs
            self._returns[lane], self._lengths[lane], self._counts[lane] = 0, 0, True

    @contextmanager
    def training(self) -> Iterator[None]:
        """Around an update. Advice that has just proved itself is then taught to the network."""
        model, trial = self._model, self._trial
        with network.replayed(model.policy, model.rollout_buffer, np.array(self._offsets)):
            yield
        if trial is None or trial is not self._guide.trial:
            return
        if self._news and trial.judge():
            network.teach(model.policy, self._head, self._seen, self._random)
        self._news = False
        if not trial.opening:
            self._seen.clear()
        model.logger.record("advice/guided_share", trial.share)
        model.logger.record("advice/lead", trial.lead)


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
