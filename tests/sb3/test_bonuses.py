import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3.common import vec_env
from stable_baselines3.common.env_util import make_vec_env

import tutelage
from tests.sb3.toys import LINE, At, Dial, dials, small
from tutelage.sb3 import PPO

LIFETIME = 20_000


class Traced(Dial):
    """`reached` holds the observation and `info` after each step, an episode's last too."""

    def __init__(self, **arguments):
        super().__init__(reward=lambda *_: 1.0, **arguments)
        self.reached = []

    def step(self, action):
        result = super().step(action)
        self.reached.append(self.shown)
        return result


class Mine(vec_env.VecNormalize):
    pass


def traced(**arguments):
    return make_vec_env(Traced, 2, env_kwargs=arguments)


def table(model, read):
    """`read(observation, info)` of the state after each step of the last rollout, by lane."""
    lanes = model.get_env().get_attr("reached")
    return np.array([[read(*shown) for shown in lane[-model.n_steps :]] for lane in lanes]).T


def left(first, lifetime=LIFETIME):
    """The weight of a bonus on each of 32 steps of two lanes."""
    return np.maximum(1 - np.arange(first, first + 64, 2) / lifetime, 0)[:, None]


@pytest.mark.parametrize("wrap", [lambda env: env, vec_env.VecNormalize, Mine])
@pytest.mark.parametrize("space", [LINE, spaces.Dict(at=LINE)], ids=["array", "dict"])
def test_a_step_earns_the_bonus_of_the_raw_state_in_which_it_ends(wrap, space):
    env = wrap(traced(observations=space))
    env.norm_reward = False
    model = small(env, "MlpPolicy" if space is LINE else "MultiInputPolicy")
    name = "obs" if space is LINE else 'obs["at"]'
    model.advise(f'REWARD 3 * {name}[0]; IF info["due"][0] THEN PUNISH 2 END')
    model.learn(64)
    bonuses = table(model, lambda obs, info: 3 * spaces.flatten(space, obs)[0] - 2 * info["due"][0])
    assert model.rollout_buffer.rewards == pytest.approx(1 + left(0) * bonuses, abs=1e-4)
    assert {episode["r"] for episode in model.ep_info_buffer} == {5}


def test_a_bonus_is_scaled_as_rewards_are():
    env = vec_env.VecNormalize(traced(), training=False)
    env.ret_rms.var = 16.0
    model = small(env)
    model.advise("REWARD 7")
    assert model.learn(64).rollout_buffer.rewards - (1 + 7 * left(0)) / 4 == pytest.approx(
        0, abs=1e-5
    )
    assert env.get_original_reward().tolist() == [1, 1]


def test_bonuses_are_not_clipped_for_want_of_any_other_reward():
    model = small(vec_env.VecNormalize(dials()))
    model.advise("IF obs[0] > 0 THEN REWARD 100 ELSE REWARD 50 END")
    assert model.learn(128).rollout_buffer.rewards.max() < 3


def test_a_bonus_fades_from_its_arrival_across_saving_and_ends_when_forgotten(tmp_path):
    model = small(traced())
    model.learn(64, At(40, lambda model: model.advise("pay: REWARD 1 CONFIDENCE 0.01")))
    assert model.rollout_buffer.rewards[19:21].tolist() == [[1, 1], [2, 2]]
    model.save(tmp_path / "model")

    model = PPO.load(tmp_path / "model", traced(), device="cpu")
    assert model.learn(64).rollout_buffer.rewards - left(24, 200) == pytest.approx(1)
    assert model.learn(128).rollout_buffer.rewards - left(152, 200) == pytest.approx(1)
    model.advise("more: PUNISH 1")
    model.learn(64, At(2, lambda model: model.advise("FORGET more")))
    assert model.rollout_buffer.rewards[:2].tolist() == [[0, 0], [1, 1]]


def test_bonuses_read_memory_and_computed_names_and_functions_see_each_state_once():
    calls = {"names": 0, "adviser": 0}

    @tutelage.let
    def measure(observation):
        calls["names"] += 1
        return {"height": observation[0]}

    def adviser(observation):
        calls["adviser"] += 1

    model = small(traced(length=None))
    for advice in (measure, adviser, "REWARD height - previous(height)"):
        model.advise(advice)
    calls["names"] = 0
    gains = np.diff(table(model.learn(64), lambda obs, _: obs[0]), axis=0)
    assert model.rollout_buffer.rewards[1:] == pytest.approx(1 + left(0)[1:] * gains, abs=1e-5)
    assert calls == {"names": 66, "adviser": 64}


def test_a_trial_is_judged_on_the_environments_own_rewards():
    model = small(dials(8))
    model.advise("IF TRUE THEN 1 END; REWARD obs[0]")
    model.learn(512)
    assert model.logger.name_to_value["advice/lead"] == 0
