import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import FrameStackObservation
from stable_baselines3.common import vec_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from tests.sb3.toys import Dial, dials, logs, small
from tutelage import TutelageError
from tutelage.sb3 import PPO, VecNormalize

WIDE = spaces.Box(1000, 2000, (2,))
HIGH = "IF obs[0] > 1900 THEN NEVER (0 OR 1) ELSE NEVER 2 END"


def assert_high(steps, read=lambda obs: obs[0] > 1900):
    assert {int(action == 2) for _, _, action, _ in steps} == {0, 1}
    assert all((action == 2) == read(obs) for obs, _, action, _ in steps)


def test_rules_read_raw_values_that_scaling_has_clipped_away(tmp_path):
    env = vec_env.VecNormalize(dials(observations=WIDE), clip_obs=0.5)
    model = small(env)
    model.advise(HIGH)
    evaluate_policy(model.learn(64), env)
    assert_high(logs(env))

    model.save(tmp_path / "model")
    env.save(tmp_path / "statistics")
    loaded = PPO.load(tmp_path / "model", device="cpu")
    for other in (
        vec_env.VecNormalize.load(tmp_path / "statistics", dials(observations=WIDE)),
        VecNormalize(dials(observations=WIDE)),  # whose statistics are quite different
    ):
        other.seed(0)
        evaluate_policy(loaded, other)
        assert_high(logs(other))


def test_scaled_values_alone_will_do_for_suggestions_but_not_for_never():
    env = VecNormalize(dials(observations=WIDE))
    model = small(env).learn(64)
    raw = np.array([[1950, 1000], [1850, 1000]], np.float32)
    bare = np.array(env.normalize_obs(raw))
    model.advise("IF obs[0] > 1900 THEN 2 ELSE 1 END")
    assert model.predict(bare, deterministic=True)[0].tolist() == [2, 1]

    model.advise(HIGH)
    for stripped in (bare, env.normalize_obs(raw)[::-1]):
        with pytest.raises(TutelageError, match="raw="):
            model.predict(stripped)
    assert model.predict(bare[1], raw=raw[0])[0] == 2


@pytest.mark.parametrize("scaled", [False, True])
def test_rules_read_a_dict_and_its_image_as_the_environment_lays_them_out(scaled):
    image = spaces.Box(0, 255, (36, 40, 3), np.uint8)
    env = dials(observations=spaces.Dict(image=image, gauge=WIDE, gear=spaces.Discrete(4)))
    env = vec_env.VecNormalize(env, norm_obs_keys=["gauge"]) if scaled else env
    model = small(env, "MultiInputPolicy", n_steps=16)
    condition = 'obs["image"][5, 38, 1] > 128 AND obs["gauge"][0] > 1200 AND obs["gear"] != 2'
    model.advise(f"IF {condition} THEN NEVER (0 OR 1) ELSE NEVER 2 END")
    model.learn(32)
    for source in (env, model.get_env()):  # with channels last, and first
        evaluate_policy(model, source, 2)
    assert_high(
        logs(env), lambda o: o["image"][5, 38, 1] > 128 and o["gauge"][0] > 1200 and o["gear"] != 2
    )


def test_rules_read_a_stack_of_frames_that_is_scaled_afterwards():
    env = VecNormalize(vec_env.VecFrameStack(dials(observations=WIDE), 2))
    model = small(env)
    model.advise(HIGH.replace("obs[0]", "obs[2]"))
    assert_high(logs(model.learn(64).get_env()))

    backwards = vec_env.VecFrameStack(VecNormalize(dials(observations=WIDE)), 2)
    with pytest.raises(TutelageError, match=r"VecNormalize\(VecFrameStack"):
        small(backwards).advise(HIGH)


def test_shipped_names_load_unless_a_wrapper_has_changed_the_observation():
    model = small("Taxi-v4")
    model.advise("IF row == 4 THEN North END")
    assert model.predict(499, deterministic=True)[0] == 1

    stacked = make_vec_env("CartPole-v1", wrapper_class=lambda env: FrameStackObservation(env, 4))
    with pytest.raises(TutelageError, match="spin"):
        small(stacked).advise("IF spin > 0 THEN 1 END")


def test_environments_in_other_processes():
    env = make_vec_env(
        Dial, 2, vec_env_cls=vec_env.SubprocVecEnv, vec_env_kwargs={"start_method": "fork"}
    )
    model = small(env)
    model.advise('IF info["due"][0] THEN NEVER (0 OR 1) ELSE NEVER 2 END')
    steps = logs(model.learn(64).get_env())
    env.close()
    assert len(steps) == 64
    assert all((action == 2) == info["due"][0] for _, info, action, _ in steps)


def test_predict_asks_for_the_info_and_the_state_that_rules_need():
    model, states = small(Dial()), np.zeros((2, 2))
    model.advise("ACTION Go = 2")
    model.advise('IF info["due"][0] AND NOT previous(Go) THEN NEVER (0 OR 1) ELSE NEVER 2 END')
    due, idle = {"due": [1, 0]}, {"due": [0, 0]}
    with pytest.raises(TutelageError, match="info="):
        model.predict(states[0])
    assert model.predict(states[0], info=due, episode_start=True)[0] == 2

    actions, state = model.predict(states, info=[due, idle])
    assert (actions == 2).tolist() == [True, False]
    with pytest.raises(TutelageError, match="without a state"):
        model.predict(states, info=[due, due])
    assert (model.predict(states, state, info=[due, due])[0] == 2).tolist() == [False, True]
    assert (model.predict(states, state, [True, False], info=[due, due])[0] == 2).all()
