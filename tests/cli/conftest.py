from pathlib import Path

import pytest

WORLD = '''
import os
import gymnasium


class Coin(gymnasium.Env):
    """Pays 1 for naming the side that shows, ten times an episode."""

    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, pay=1.0, fails_at=None, noisy=False):
        self.pay, self.fails_at, self.noisy, self.steps = pay, fails_at, noisy, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.side = 10, int(self.np_random.integers(2))
        return self.side, {}

    def step(self, action):
        self.steps += 1
        if self.steps == self.fails_at:
            raise RuntimeError("the simulator broke")
        if self.noisy and self.steps == 50:
            print("noise from Python", flush=True)
            os.write(1, b"noise from C\\n")
        reward = self.pay * (action == self.side)
        self.left, self.side = self.left - 1, int(self.np_random.integers(2))
        return self.side, reward, self.left == 0, False, {}


def call(obs):
    return obs


class Caller:
    def reset(self):
        pass

    def __call__(self, obs):
        return obs
'''


@pytest.fixture(autouse=True)
def files(cli):
    """A small environment of the user's own, with right and wrong advice for it."""
    Path("coin.py").write_text(WORLD)
    Path("right.advice").write_text("call: IF obs == 1 THEN 1 ELSE 0 END")
    Path("wrong.advice").write_text("miss: IF obs == 1 THEN 0 ELSE 1 END")
    Path("typo.advice").write_text("IF osb == 1 THEN 1 END # [bold]loud[/]")
    Path("pole.advice").write_text("catch: IF spin > 0 THEN Right ELSE Left END")
