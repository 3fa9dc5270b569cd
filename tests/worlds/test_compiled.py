import subprocess
import sys

import gymnasium
import numba
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import TimeLimit, TransformReward

from tests.worlds.toys import step
from tutelage.errors import TutelageError
from tutelage.worlds import UserCodeError, WorldError, open_world
from tutelage.worlds.compiled import CompiledEnv
from tutelage.worlds.simulation import RESET, STEP, advance, start


@numba.njit
def reset_walk(state, stream, observation):
    state[0] = observation[0] = observation[1] = 0


@numba.njit
def step_walk(state, action, stream, observation):
    if action[0] == 2:
        raise ValueError("too far")
    state[0] += action[0]
    observation[0] = state[0]
    observation[1] = np.nan if state[0] == -1 else 0.1
    return action[0], state[0] == 9


def walk():
    shown = spaces.Dict(place=spaces.Discrete(4, start=-1), size=spaces.Box(0, 1, (1,)))
    return CompiledEnv(reset_walk, step_walk, [0], shown, spaces.Discrete(4, start=-1))


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("name", ["tutelage/CartPole-v0", "tutelage/Pengo-v0"])
def test_built_in_worlds_pass_gymnasiums_checker(name):
    check_env(gymnasium.make(name).unwrapped)


def test_ids_are_registered_without_loading_numba():
    code = (
        "import sys, gymnasium, tutelage\n"
        "gymnasium.spec('tutelage/Pengo-v0'); assert 'numba' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_cartpole_agrees_with_gymnasiums():
    ours, theirs = gymnasium.make("tutelage/CartPole-v0"), gymnasium.make("CartPole-v1")
    assert ours.observation_space == theirs.observation_space
    endings = set()
    for seed in range(6):
        observation, _ = ours.reset(seed=seed)
        theirs.reset()
        theirs.unwrapped.state = ours.unwrapped.state.copy()
        ending = (False, False)
        while not any(ending):
            action = int(observation @ [0.1, 0.3, 3, 1] > 0) if seed % 2 else seed // 2 % 2
            observation, reward, *ending, _ = ours.step(action)
            expected, *rest, _ = theirs.step(action)
            np.testing.assert_allclose(observation, expected, atol=1e-6)
            assert [reward, *ending] == rest
            theirs.unwrapped.state = ours.unwrapped.state.copy()
        endings.add(tuple(ending))
    assert endings == {(True, False), (False, True)}


def test_a_compiled_loop_sees_what_gymnasiums_interface_shows():
    world = open_world("tutelage/CartPole-v0", {"max_episode_steps": 5})
    arrays = [world.compiled.simulation, np.array([1]), world.observations[0]]

    @numba.njit((RESET, STEP, *map(numba.typeof, arrays)))
    def play(reset, step, simulation, slots, observation):
        ending = start(reset, simulation, 3, observation)
        while ending == 0:
            _, ending = advance(step, simulation, slots, observation)
        return ending

    assert play(world.compiled.reset, world.compiled.step, *arrays) == 1
    env = gymnasium.make("tutelage/CartPole-v0")
    env.reset(seed=3)
    shown = [env.step(1)[0] for _ in range(5)]
    np.testing.assert_array_equal(world.observations[0], shown[-1])


def test_python_that_alters_a_compiled_world_is_not_bypassed():
    assert open_world(TimeLimit(walk(), 3)).compiled.simulation.limit == 3
    world = open_world(TransformReward(walk(), lambda reward: 10 * reward))
    step(world, 2)
    assert (world.compiled, world.rewards[0]) == (None, 10)


def test_any_space_of_numbers_and_the_worlds_own_action_numbers_work():
    env = walk()
    env.reset()
    observation, reward, *_ = env.step(1)
    assert env.observation_space.contains(observation)
    assert (observation["place"], reward) == (1, 1.0)
    with pytest.raises(WorldError, match="action is 3"):
        env.step(3)


@pytest.mark.parametrize(
    ("slots", "error", "message"),
    [
        ([0], WorldError, r'obs\["size"\]\[0\] is nan'),
        ([2, 2, 2], WorldError, r'obs\["place"\] is 3'),
        ([3], UserCodeError, "too far"),
    ],
)
def test_faults_are_named(slots, error, message):
    world = open_world(walk)
    for slot in slots[:-1]:
        step(world, slot)
    with pytest.raises(error, match=message):
        step(world, slots[-1])


def test_text_is_refused():
    shown = spaces.Dict(x=spaces.Discrete(2), note=spaces.Text(3))
    with pytest.raises(TutelageError, match="only numbers"):
        CompiledEnv(reset_walk, step_walk, [0], shown, spaces.Discrete(2))


def test_a_pool_is_compiled_only_if_every_lane_is_the_same_plain_world():
    world = open_world(SyncVectorEnv([walk, lambda: TimeLimit(walk(), 1)]))
    world.step(np.array([[1], [2]]))
    assert world.compiled
    assert (world.rewards.tolist(), world.endings.tolist()) == ([0, 1], [0, 1])
    assert not open_world(SyncVectorEnv([walk, lambda: TransformReward(walk(), abs)])).compiled
