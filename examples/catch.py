"""Advice on camera images: catch a falling ball, with Stable-Baselines3's CnnPolicy."""

import gymnasium as gym
import numpy as np

import tutelage

CELLS, CELL = 6, 6  # the picture's side in cells, and a cell's in pixels
RED, GREEN = 0, 1


class Catch(gym.Env):
    """A red ball falls towards a green paddle, which moves left (0), stays (1) or moves right (2).

    The episode ends as the ball lands, with a reward of 1 on the paddle and -1 elsewhere.
    """

    def __init__(self):
        self.observation_space = gym.spaces.Box(0, 255, (CELLS * CELL, CELLS * CELL, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row = 0
        self.ball, self.paddle = self.np_random.integers(CELLS, size=2)
        return self._picture(), {}

    def step(self, action):
        self.paddle = np.clip(self.paddle + action - 1, 0, CELLS - 1)
        self.row += 1
        landed = self.row == CELLS - 1
        reward = (1.0 if self.ball == self.paddle else -1.0) * landed
        return self._picture(), reward, landed, False, {}

    def _picture(self):
        cells = np.zeros((CELLS, CELLS, 3), np.uint8)
        cells[self.row, self.ball, RED] = cells[-1, self.paddle, GREEN] = 255
        return cells.repeat(CELL, axis=0).repeat(CELL, axis=1)


@tutelage.let
def columns(image):
    """Names for what the advice language would find hard to pick out of the pixels."""
    brightest = image.max(axis=0).argmax(axis=0)
    return {"ball": brightest[RED], "paddle": brightest[GREEN]}


ADVICE = "chase: IF ball < paddle THEN 0 ELSE IF ball > paddle THEN 2 ELSE 1 END"


def train(steps=2048, device="auto"):
    from stable_baselines3.common.env_util import make_vec_env

    from tutelage.sb3 import PPO

    env = make_vec_env(Catch, n_envs=4)
    small = {"features_extractor_kwargs": {"features_dim": 64}}
    model = PPO(
        "CnnPolicy", env, n_steps=64, n_epochs=2, policy_kwargs=small, seed=0, device=device
    )
    model.advise(columns)
    model.advise(ADVICE)
    return model.learn(steps)


if __name__ == "__main__":
    from stable_baselines3.common.evaluation import evaluate_policy

    model = train()
    print(model.advice_status)
    print("Mean return:", evaluate_policy(model, model.get_env(), 100)[0])
