"""Small environments that keep a record of what was done in them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

from tutelage.sb3 import PPO

LINE = spaces.Box(-1, 1, (2,))
DISCRETE = spaces.Discrete(3)


class Dial(gym.Env):
    """Shows random numbers for `length` steps, and pays `reward(observation, action)`.

    `log` holds each step's observation, `info`, action, and place in its episode.
    """

    def __init__(self, actions=DISCRETE, observations=LINE, reward=lambda *_: 0.0, length=5):
        self.action_space, self.observation_space = actions, observations
        self.reward, self.length, self.log = reward, length, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.observation_space.seed(seed)
        self.time = 0
        return self._show()

    def step(self, action):
        self.log.append((*self.shown, np.array(action), self.time))
        reward = float(self.reward(self.shown[0], action))
        self.time += 1
        observation, info = self._show()
        return observation, reward, self.time == self.length, False, info

    def _show(self):
        self.shown = self.observation_space.sample(), {"due": self.np_random.integers(2, size=2)}
        return self.shown


class Hinted(Dial):
    """Pays for the action that `info` names, except that 2 is right where `obs[0]` is high."""

    def __init__(self):
        super().__init__(reward=lambda obs, action: action == self._right(obs))

    def _right(self, observation):
        return 2 if observation[0] > 0.6 else self.shown[1]["due"][0]


def dials(lanes=2, **arguments):
    return make_vec_env(Dial, lanes, env_kwargs=arguments)


def logs(env):
    return [step for log in env.get_attr("log") for step in log]


def small(env, policy="MlpPolicy", algorithm=PPO, policy_kwargs=None, **arguments):
    defaults = {"n_steps": 32, "seed": 0, "device": "cpu"}
    if issubclass(algorithm, PPO):
        defaults |= {"n_epochs": 2, "batch_size": 32}
    policy_kwargs = {"net_arch": [16], **(policy_kwargs or {})}
    return algorithm(policy, env, policy_kwargs=policy_kwargs, **defaults | arguments)


class At(BaseCallback):
    """Calls `act(model)` once the model has taken so many steps."""

    def __init__(self, step, act):
        super().__init__()
        self.step, self.act = step, act

    def _on_step(self):
        if self.num_timesteps == self.step:
            self.act(self.model)
        return True
