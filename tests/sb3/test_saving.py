import copy
import threading

import numpy as np
import pytest
import stable_baselines3
import torch
from gymnasium import spaces
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from examples import catch
from tests.sb3.toys import At, Hinted, dials, logs, small
from tutelage import TutelageError
from tutelage.sb3 import A2C, PPO, VecNormalize

STATES = np.random.default_rng(0).uniform(-1, 1, (50, 2)).astype(np.float32)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device.")


def best(model):
    return model.predict(STATES, deterministic=True)[0].tolist()


@pytest.mark.parametrize("algorithm", [PPO, A2C])
def test_a_loaded_model_acts_as_it_did_and_trains_on(algorithm, tmp_path):
    model = small(dials(), algorithm=algorithm)
    model.advise(lambda obs: 1 if obs[0] > 0 else None)
    model.learn(64, At(20, lambda model: model.advise("IF obs[1] > 0 THEN NEVER 1 END")))
    model.save(tmp_path / "model")
    assert best(algorithm.load(tmp_path / "model", device="cpu")) == best(model)

    env = dials(3)
    algorithm.load(tmp_path / "model", env, device="cpu").learn(96)
    assert {bool(obs[1] > 0) for obs, _, action, _ in logs(env) if action == 1} == {False}


def test_a_copy_keeps_the_advice_and_shares_nothing():
    model = small(dials())
    model.advise("IF obs[0] > 0 THEN NEVER (0 OR 2) ELSE NEVER 1 END")
    expected = best(model.learn(64))
    twin = copy.deepcopy(model)
    model.advise("FORGET rule_1")
    assert best(twin) == expected != best(model)
    steps = logs(twin.learn(64, reset_num_timesteps=False).get_env())
    assert all((action == 1) == (obs[0] > 0) for obs, _, action, _ in steps)


def test_a_model_of_the_original_takes_advice_once_it_has_an_environment(tmp_path):
    stable_baselines3.PPO("MlpPolicy", dials(), device="cpu").save(tmp_path / "model")
    model = PPO.load(tmp_path / "model", device="cpu")
    assert best(model) == best(model.policy)
    with pytest.raises(TutelageError, match="env="):
        model.advise("IF TRUE THEN 2 END")
    model.set_env(dials())
    model.advise("IF TRUE THEN 2 END")
    assert set(best(model)) == {2}


def test_the_original_loads_the_network_unless_it_would_break_a_never(tmp_path):
    model = small(dials())
    model.advise("IF TRUE THEN 2 END")
    model.save(tmp_path / "free")
    assert best(stable_baselines3.PPO.load(tmp_path / "free", device="cpu")) == best(model.policy)
    model.advise("NEVER 0")
    model.save(tmp_path / "bound")
    with pytest.raises(AttributeError, match="NEVER_rules_need_tutelage_sb3"):
        stable_baselines3.PPO.load(tmp_path / "bound", device="cpu")


def test_a_function_that_cannot_be_pickled_is_left_out_and_asked_for(tmp_path):
    lock = threading.Lock()

    def device(observation):
        with lock:
            return 2

    model = small(dials())
    model.advise(device)
    model.save(tmp_path / "model", exclude=["advice_functions"])
    with pytest.raises(TutelageError, match=r'advice_functions=\{"device"'):
        PPO.load(tmp_path / "model", device="cpu")
    loaded = PPO.load(tmp_path / "model", device="cpu", advice_functions={"device": device})
    assert set(best(loaded)) == {2}


def test_an_environment_that_rules_would_misread_is_refused(tmp_path):
    model = small(VecNormalize(dials()))
    model.advise("IF obs[0] > 0 THEN NEVER 1 END")
    model.save(tmp_path / "model")
    with pytest.raises(TutelageError, match="trained with VecNormalize"):
        PPO.load(tmp_path / "model", dials(), device="cpu")
    with pytest.raises(TutelageError, match="trained with VecNormalize"):
        model.set_env(dials())


@needs_gpu
def test_images_train_on_a_gpu_and_the_model_loads_on_a_cpu(tmp_path):
    model = catch.train(1024, device="cuda")
    assert evaluate_policy(model, model.get_env(), 40)[0] > 0.8
    model.advise("IF paddle == 0 THEN NEVER 0 END")
    model.learn(256, reset_num_timesteps=False).save(tmp_path / "model")

    env = catch.Catch()
    images = np.array([env.reset(seed=seed)[0] for seed in range(200)])
    cornered = [catch.columns(image)["paddle"] == 0 for image in images]
    for device in ("cpu", "cuda"):
        loaded = PPO.load(tmp_path / "model", model.get_env(), device=device)
        assert loaded.learn(256).device.type == device
        assert loaded.predict(images)[0][cornered].min() > 0


@needs_gpu
@pytest.mark.filterwarnings("ignore:You are trying to run")
def test_kept_advice_trains_on_a_gpu():
    model = small(make_vec_env(Hinted, 8), device="cuda")
    model.advise('hint: IF info["due"][0] THEN 1 ELSE 0 END')
    assert model.learn(1024).advice_status == {"hint": "kept"}
    assert model.predict(STATES[0], deterministic=True, info={"due": [1, 0]})[0] == 1


@needs_gpu
@pytest.mark.filterwarnings("ignore:You are trying to run")
@pytest.mark.parametrize("algorithm", [PPO, A2C])
@pytest.mark.parametrize(
    "space", [spaces.MultiDiscrete([3, 2]), spaces.MultiBinary(2), spaces.Box(0, 2, (2,))], ids=str
)
def test_each_kind_of_action_takes_advice_midway_on_a_gpu(space, algorithm):
    env = VecNormalize(dials(actions=space, reward=lambda obs, action: action[0] >= 1))
    model = small(env, algorithm=algorithm, device="cuda", learning_rate=0.0)
    advice = "ACTION a = action[0]; ACTION b = action[1]; NEVER b > 0; IF TRUE THEN a = 1 END"
    model.learn(640, At(20, lambda model: model.advise(advice)))
    assert all(action[1] == 0 for log in env.get_attr("log") for _, _, action, _ in log[10:])
    assert not model.predict(env.normalize_obs(STATES))[0][:, 1].any()
    assert model.logger.name_to_value.get("train/approx_kl", 0) == pytest.approx(0, abs=1e-6)
    assert set(model.advice_status.values()) == {"taught"}
