import json

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from tests.worlds.toys import Counter, Scripted, step
from tutelage.errors import TutelageError
from tutelage.worlds import Codec, UserCodeError, WorldError, open_world

PAIR = spaces.Box(-9, 9, (2,))


@pytest.mark.parametrize(
    ("space", "observation", "flat"),
    [
        (spaces.Discrete(3, start=-1), -1, [-1]),
        (spaces.Discrete(3), np.array([2]), [2]),
        (spaces.MultiDiscrete([[2, 3]], start=[[4, -1]]), [[5, -1]], [5, -1]),
        (spaces.MultiBinary(3), np.array([True, False, True]), [1, 0, 1]),
        (spaces.Box(0, 9, (2, 2), np.uint8), np.array([[1, 3], [2, 4]], np.uint8).T, [1, 2, 3, 4]),
        (spaces.Box(0, 9, ()), 0.5, [0.5]),
        (PAIR, [1e-4, 1e5], [1e-4, 1e5]),
        (spaces.Tuple((spaces.Discrete(5), PAIR)), (4, [1, 2]), [4, 1, 2]),
        (spaces.Dict(b=spaces.Discrete(5), a=PAIR), {"a": [1, 2], "b": 3}, [3, 1, 2]),
    ],
)
def test_observations_keep_their_own_numbers_in_the_spaces_order(space, observation, flat):
    world = open_world(Scripted(space, [observation]))
    assert world.observations.tolist() == [flat]

    rebuilt, out = Codec(json.loads(json.dumps(world.spaces_description))), np.zeros(len(flat))
    rebuilt.flatten(observation, out)
    assert out.tolist() == flat
    assert rebuilt.schema == world.schema


def test_text_is_left_out_with_a_notice():
    space = spaces.Dict(mission=spaces.Text(9), x=PAIR)
    world = open_world(Scripted(space, [{"mission": "go", "x": [1, 2]}]))
    assert world.observations.tolist() == [[1, 2]]
    assert 'obs["mission"] is left out' in world.notices[0]
    with pytest.raises(TutelageError, match="no fixed array"):
        open_world(Scripted(spaces.Text(9), ["go"]))


def test_the_limits_of_a_number_type_mean_unbounded():
    high = np.array([np.finfo(np.float32).max, np.inf, 2], np.float32)
    (field,) = open_world(Scripted(spaces.Box(-high, high), [[0, 0, 0]])).schema.fields
    assert field.single
    assert field.high == (np.inf, np.inf, 2)
    assert field.low == (-np.inf, -np.inf, -2)


@pytest.mark.parametrize(
    ("space", "slots", "action"),
    [
        (spaces.Discrete(3, start=-1), [0], -1),
        (spaces.MultiDiscrete([2, 3], start=[1, -1]), [1, 2], np.array([2, -1])),
        (spaces.MultiBinary((1, 2)), [1, 2], np.array([[1, 0]])),
        (spaces.Tuple((spaces.Discrete(2), spaces.Discrete(2))), [0, 3], (0, 1)),
        (spaces.Dict(b=spaces.Discrete(2), a=spaces.Discrete(3)), [1, 4], {"b": 1, "a": 2}),
    ],
)
def test_slots_become_the_environments_own_actions(space, slots, action):
    env = Scripted(actions=space)
    world = open_world(env)
    step(world, *slots)
    np.testing.assert_equal(env.received, [action])
    assert space.contains(env.received[0])
    assert world.codec.slots(action) == slots


@pytest.mark.parametrize("reward", [2, np.float32(2), np.array([2.0]), np.array(2), [2]])
def test_any_single_number_is_a_reward(reward):
    world = open_world(Scripted(reward=reward))
    step(world)
    assert world.rewards.tolist() == [2]


@pytest.mark.parametrize("reward", [np.nan, -np.inf, None, [1, 2]])
def test_other_rewards_are_refused(reward):
    with pytest.raises(WorldError, match="The reward is"):
        step(open_world(Scripted(reward=reward)))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"x": [0, np.nan], "n": 0}, r'obs\["x"\]\[1\] is nan'),
        ({"x": [np.inf, 0], "n": 0}, r'obs\["x"\]\[0\] is inf'),
        ({"x": [0, 0], "n": 2}, r'obs\["n"\] is 2. That is outside'),
        ({"x": 0.0, "n": 0}, r'obs\["x"\] should be numbers of shape \(2,\)'),
        ({"x": [0, 0]}, r'obs\["n"\] is missing'),
    ],
)
def test_a_bad_observation_is_named(bad, message):
    space = spaces.Dict(x=PAIR, n=spaces.Discrete(2))
    with pytest.raises(WorldError, match=message):
        step(open_world(Scripted(space, [{"x": [0, 0], "n": 0}, bad])))


def test_an_ended_episode_shows_its_last_state_until_reset():
    world = open_world(Counter(length=2))
    step(world)
    step(world)
    assert (world.observations[0, 0], world.endings[0]) == (2, 2)
    world.reset(0, 0)
    assert (world.observations[0, 0], world.endings[0]) == (0, 0)


def test_truncation_is_told_from_termination():
    world = open_world("CartPole-v1", {"max_episode_steps": 1})
    step(world)
    assert (world.endings[0], world.time_limit) == (1, 1)


def test_masks_come_from_info_or_a_method_unless_ignored():
    info = {"action_mask": (np.array([0, 1], np.int8), np.array([1, 0, 1], np.int8))}
    compound = Scripted(actions=spaces.MultiDiscrete([2, 3]), info=info)
    assert open_world(compound).masks.tolist() == [[False, True, True, False, True]]

    for ignore in (False, True):
        world = open_world(Counter, ignore_mask=ignore)
        step(world)
        assert (world.masked, world.masks.tolist()) == (not ignore, [[True, ignore]])


def test_a_mask_of_the_wrong_size_is_refused():
    with pytest.raises(WorldError, match=r"needs 2 flags.*--ignore-mask"):
        open_world(Scripted(info={"action_mask": [1]}))


def test_the_schema_gathers_the_numbers_in_info():
    env = Scripted(info={"queue": {"due": [1, 2]}, "note": "text", "ragged": [[1], []]})
    world = open_world(env)
    assert [(f.path, f.shape) for f in world.schema.info] == [(("queue", "due"), (2,))]
    env.info = {"late": True}
    step(world)
    assert {f.path for f in world.schema.info} == {("queue", "due"), ("late",)}


def test_a_batch_is_told_from_one_observation():
    space = spaces.Dict(x=PAIR, n=spaces.Discrete(2))
    codec = open_world(Scripted(space, [{"x": [0, 0], "n": 0}])).codec
    assert codec.unbatch({"x": [1, 2], "n": 0}) is None
    batch = {"x": [[1, 2], [3, 4]], "n": [0, 1]}
    assert codec.unbatch(batch) == [{"x": [1, 2], "n": 0}, {"x": [3, 4], "n": 1}]


def test_the_environments_own_exception_is_kept():
    class Broken(Scripted):
        def step(self, action):
            raise KeyError("valve")

    with pytest.raises(UserCodeError) as caught:
        step(open_world(Broken))
    assert isinstance(caught.value.__cause__, KeyError)
    assert not isinstance(caught.value, TutelageError)


def test_too_many_actions_are_refused_before_memory_is_spent_on_them():
    env = gymnasium.make("CartPole-v1")
    env.action_space = spaces.Discrete(2**31)
    with pytest.raises(TutelageError, match="100,000 choices"):
        open_world(env)
