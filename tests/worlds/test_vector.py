from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList, NormalizeObservation, RecordEpisodeStatistics

from tests.worlds.toys import Counter, step
from tutelage.worlds import open_world


def transitions(world, steps):
    """(lane, observation, reward, next observation, ending) of every real step."""
    for lane in range(world.lanes):
        world.reset(lane, lane)
    for _ in range(steps):
        before, waiting = world.observations.copy(), world.waiting.copy()
        step(world)
        for lane in np.flatnonzero(~waiting):
            after = world.observations[lane].copy()
            yield lane, before[lane], world.rewards[lane], after, world.endings[lane]
            if world.endings[lane]:
                world.reset(lane, 0)


class Copying(gymnasium.ObservationWrapper):
    """In SAME_STEP mode Gymnasium keeps `final_obs` by reference across the reset."""

    def observation(self, observation):
        return observation.copy()


def counter(length):
    return Copying(Counter(length))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("pool", "wrapper"),
    [
        (SyncVectorEnv, None),
        (AsyncVectorEnv, None),
        (SyncVectorEnv, RecordEpisodeStatistics),
        (SyncVectorEnv, DictInfoToList),
    ],
)
def test_no_transition_spans_two_episodes(pool, wrapper, mode):
    lengths = (2, 3)
    env = pool([partial(counter, length) for length in lengths], autoreset_mode=mode)
    world = open_world(wrapper(env) if wrapper else env)
    counts = [0, 0]
    for lane, before, reward, after, ending in transitions(world, 12):
        assert (before[0], reward, after[0]) == (counts[lane], 1, counts[lane] + 1)
        assert ending == (2 if after[0] == lengths[lane] else 0)
        assert world.infos[lane]["count"] == after[0]
        assert world.masks[lane].tolist() == [True, after[0] != 1]
        counts[lane] = (counts[lane] + 1) % lengths[lane]
    env.close()


def test_a_hand_vectorised_environment_keeps_its_lanes_apart():
    world = open_world(gymnasium.make_vec("CartPole-v1", 3))
    seen = list(transitions(world, 60))
    assert sum(ending > 0 for *_, ending in seen) > 9
    for _, before, reward, after, _ in seen:
        assert reward == 1
        assert after[0] == pytest.approx(before[0] + 0.02 * before[1], abs=1e-6)


def test_a_wrapper_that_refuses_partial_resets_works():
    env = NormalizeObservation(SyncVectorEnv([partial(counter, 2), partial(counter, 3)]))
    rewards = [reward for _, _, reward, *_ in transitions(open_world(env), 12)]
    assert rewards == [1] * 17
