import copy

import numpy as np
import pytest
import stable_baselines3
from gymnasium import spaces
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from tests.sb3.toys import Dial, dials, logs, small
from tutelage import TutelageError
from tutelage.sb3 import A2C, PPO, VecNormalize

STATES = np.random.default_rng(0).uniform(-1, 1, (60, 2)).astype(np.float32)
MASKS = np.arange(3) != (np.arange(60) % 3)[:, None]


def barred(observation):
    return int(observation[0] > 0)


class InInfo(Dial):
    def _show(self):
        observation, info = super()._show()
        return observation, info | {"action_mask": np.arange(3) != barred(observation)}


class ByMethod(Dial):
    def action_masks(self):
        return np.arange(3) != barred(self.shown[0])


def breaches(env):
    return sum(action == barred(obs) for obs, _, action, _ in logs(env))


@pytest.mark.parametrize("advice", ["", "IF TRUE THEN 1 END"])
@pytest.mark.parametrize(("world", "algorithm"), [(InInfo, PPO), (ByMethod, PPO), (InInfo, A2C)])
def test_training_takes_no_masked_action_even_if_it_is_advised(world, algorithm, advice):
    model = small(VecNormalize(make_vec_env(world, 2)), algorithm=algorithm, learning_rate=0.0)
    if advice:
        model.advise(advice)
    assert breaches(model.learn(64).get_env()) == 0
    assert model.logger.name_to_value.get("train/approx_kl", 0) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("world", [InInfo, ByMethod])
def test_a_model_that_ignores_masks_trains_and_predicts_as_the_original(world, tmp_path):
    small(make_vec_env(world, 2), ignore_mask=True).save(tmp_path / "model")
    model = PPO.load(tmp_path / "model", make_vec_env(world, 2), device="cpu").learn(64)
    assert breaches(model.get_env()) > 0
    actions, _ = model.predict(STATES, deterministic=True, info={"action_mask": MASKS})
    assert np.array_equal(actions, model.policy.predict(STATES, deterministic=True)[0])


@pytest.mark.parametrize("advice", ["", "IF TRUE THEN 1 END"])
def test_a_model_trained_under_masks_needs_them_to_predict_even_once_loaded(advice, tmp_path):
    model = small(make_vec_env(InInfo, 2))
    if advice:
        model.advise(advice)
    model.learn(64).save(tmp_path / "model")
    model = PPO.load(tmp_path / "model", device="cpu")
    infos = [{"action_mask": mask} for mask in MASKS]
    for given in ({"action_masks": MASKS}, {"info": infos}, {"info": {"action_mask": MASKS}}):
        assert MASKS[np.arange(60), model.predict(STATES, **given)[0]].all()
    assert model.predict(STATES[0], action_masks=[0, 0, 1])[0] == 2
    assert model.predict(STATES[0], info={"action_mask": [1, 0, 0]})[0] == 0
    with pytest.raises(TutelageError, match="trained under action masks"):
        model.predict(STATES)


def test_a_mask_in_predict_holds_for_compound_actions_of_a_model_that_never_saw_one(tmp_path):
    env = dials(actions=spaces.MultiDiscrete([3, 2]))
    stable_baselines3.PPO("MlpPolicy", env, device="cpu").save(tmp_path / "model")
    model = PPO.load(tmp_path / "model", device="cpu")
    assert model.predict(STATES[0], action_masks=([0, 0, 1], [1, 0]))[0].tolist() == [2, 0]
    with pytest.raises(TutelageError, match="needs 5 flags"):
        model.predict(STATES[0], action_masks=[0, 0, 1])


def test_masks_hold_in_a_copy_and_after_the_environment_was_lent():
    model = small(make_vec_env(InInfo, 8), n_steps=4).learn(32)
    model.policy.predict(STATES)  # PyTorch cannot copy what an update leaves behind
    twin = copy.deepcopy(model).learn(32, reset_num_timesteps=False)
    assert breaches(twin.get_env()) == 0

    env = model.get_env()
    evaluate_policy(model.policy, env)
    for log in env.get_attr("log"):
        log.clear()
    model.learn(32, reset_num_timesteps=False)
    assert breaches(env) == 0


def test_a_mask_and_a_never_that_leave_nothing_are_both_named():
    model = small(InInfo())
    model.advise("stuck: NEVER (0 OR 2)")
    with pytest.raises(TutelageError, match=r"(?s)by `stuck`.*by the environment's mask"):
        model.learn(32)
