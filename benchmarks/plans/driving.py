"""The highway task, and the one test that every driver on it takes."""

from typing import Any, TypedDict

import gymnasium as gym

ENV = "highway_env:highway-fast-v0"
BUDGET = 5_000
EPISODES = 20
DISCOUNT = 0.8  # as in highway-env's examples


class Drives(TypedDict):
    """One entry for each test episode."""

    returns: list[float]
    crashed: list[bool]


def road_test(driver: Any, seed: int, episodes: int) -> Drives:
    """Play the best actions of anything with `predict`. Drivers of one seed meet the same roads."""
    drives = Drives(returns=[], crashed=[])
    with gym.make(ENV) as env:
        for episode in range(episodes):
            observation, info = env.reset(seed=1_000_000 + 1_000 * seed + episode)
            state, total, ended = None, 0.0, False
            while not ended:
                action, state = driver.predict(observation, state, deterministic=True)
                observation, reward, terminated, truncated, info = env.step(int(action))
                total += float(reward)
                ended = terminated or truncated
            drives["returns"].append(total)
            drives["crashed"].append(bool(info["crashed"]))
    return drives
