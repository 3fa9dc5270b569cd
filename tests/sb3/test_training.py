from itertools import pairwise

import numpy as np
import pytest
import stable_baselines3
import torch
from gymnasium import spaces
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from examples import catch
from tests.sb3.toys import At, Dial, Hinted, dials, logs, small
from tutelage import TutelageError
from tutelage.sb3 import A2C, PPO

STATES = np.random.default_rng(0).uniform(-1, 1, (200, 2)).astype(np.float32)
SIGNS = STATES[:, 0] > 0
RIGHT = "sign: IF obs[0] > 0 THEN 1 ELSE 0 END"
WRONG = "sign: IF obs[0] > 0 THEN 0 ELSE 1 END"
FIRST = "ACTION first = action[0]; ACTION second = action[1];"
BOX = spaces.Box(0, 10, (2,))
SQUASHED = {"use_sde": True, "policy_kwargs": {"squash_output": True}}

# An action space, the model's arguments, what to forbid, and whether an action breaks that.
KINDS = {
    "discrete": (spaces.Discrete(3), {}, "2", lambda action: action == 2),
    "multi": (spaces.MultiDiscrete([3, 4]), {}, "second = 2", lambda action: action[1] == 2),
    "binary": (spaces.MultiBinary(2), {}, "second = 1", lambda action: action[1] == 1),
    "box": (BOX, {}, "second < 7.3", lambda action: action[1] < 7.3),
    "squashed": (BOX, SQUASHED, "second < 7.3", lambda action: action[1] < 7.3),
}
BREAKS = {kind: row[-1] for kind, row in KINDS.items()}


def pays_for_the_sign(observation, action):
    return action == (observation[0] > 0)


def advised(kind, **arguments):
    """A model that is advised to take 1 where `SIGNS` holds, and the text of a NEVER for it."""
    space, own, forbidden, _ = KINDS[kind]
    model = small(dials(actions=space), **own, **arguments)
    names, one = ("", "1") if kind == "discrete" else (FIRST, "first = 1")
    model.advise(f"{names} IF obs[0] > 0 THEN {one} END")
    return model, f"IF obs[1] > 0 THEN NEVER {forbidden} END"


def best(model):
    return model.predict(STATES, deterministic=True)[0]


@pytest.mark.parametrize("name", ["PPO", "A2C"])
def test_without_suggestions_it_trains_exactly_as_the_original(name):
    def weights(algorithm, *advice):
        env = make_vec_env("CartPole-v1", 2)
        model = algorithm("MlpPolicy", env, n_steps=32, seed=0, device="cpu")
        for piece in advice:
            model.advise(piece)
        return model.learn(128).policy.parameters_to_vector()

    ours = weights({"PPO": PPO, "A2C": A2C}[name], "LET lean = angle + spin")
    assert np.array_equal(ours, weights(getattr(stable_baselines3, name)))


@pytest.mark.parametrize("kind", KINDS)
def test_the_ratio_is_one_while_the_network_stands_still(kind):
    model, never = advised(kind, learning_rate=0.0)
    model.learn(64, At(20, lambda model: model.advise(never)))
    assert model.logger.name_to_value["train/approx_kl"] == pytest.approx(0, abs=1e-6)
    assert model.logger.name_to_value["train/clip_fraction"] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_new_advice_is_followed_at_once_and_only_where_it_applies(kind):
    model, _ = advised(kind)
    torch.nn.init.normal_(model.policy.action_net.weight, std=3)  # a network that is very sure
    own = model.policy.predict(STATES, deterministic=True)[0].reshape(len(STATES), -1)
    actions = best(model).reshape(own.shape)
    assert actions[SIGNS, 0] == pytest.approx(1, abs=1e-4)
    assert np.array_equal(actions[~SIGNS], own[~SIGNS])
    assert np.array_equal(actions[:, 1:], own[:, 1:])


@pytest.mark.parametrize("algorithm", [PPO, A2C])
@pytest.mark.parametrize("kind", KINDS)
def test_never_holds_from_the_next_step_and_in_predict(kind, algorithm):
    model, never = advised(kind, algorithm=algorithm, ent_coef=0.01)
    model.learn(128, At(60, lambda model: model.advise(never)))
    broken = [
        [obs[1] > 0 and BREAKS[kind](action) for obs, _, action, _ in log]
        for log in model.get_env().get_attr("log")
    ]
    assert np.any(np.array(broken)[:, :30])
    assert not np.any(np.array(broken)[:, 30:])

    actions, _ = model.predict(STATES)
    breaks = np.array([BREAKS[kind](action) for action in actions])
    assert not breaks[STATES[:, 1] > 0].any()
    assert breaks[STATES[:, 1] < 0].any()
    assert not any(BREAKS[kind](model.predict(np.ones(2))[0]) for _ in range(10))


@pytest.mark.parametrize("algorithm", [PPO, A2C])
def test_advice_that_pays_is_taught_to_the_network(algorithm):
    model = small(dials(8, reward=pays_for_the_sign), algorithm=algorithm, learning_rate=0.0)
    model.advise(RIGHT)
    assert model.advice_status == {"sign": "on trial"}
    assert model.learn(512).advice_status == {"sign": "taught"}
    assert np.mean(best(model.policy) == SIGNS) > 0.9


def test_a_rule_is_taught_although_many_states_lie_on_its_threshold():
    class Hugging(Dial):
        def _show(self):
            observation, info = super()._show()
            observation[0] *= 1e-6 if self.np_random.random() < 0.12 else 1
            return observation, info

    env = make_vec_env(Hugging, 8, env_kwargs={"reward": pays_for_the_sign})
    model = small(env, learning_rate=0.0, n_steps=256, n_epochs=1, batch_size=2048)
    model.advise(RIGHT)
    assert model.learn(2048).advice_status == {"sign": "taught"}


def test_a_rule_that_the_network_has_only_memorised_is_kept():
    env = dials(8, observations=spaces.Box(-1, 1, (200,)), reward=pays_for_the_sign)
    model = small(env, learning_rate=0.0)
    model.advise(RIGHT)
    assert model.learn(512).advice_status == {"sign": "kept"}


@pytest.mark.parametrize("space", [spaces.Box(-1, 1, (1,)), spaces.MultiBinary(1)], ids=str)
def test_amounts_and_switches_are_taught_too(space):
    env = dials(8, actions=space, reward=lambda obs, action: -abs(action[0] - (obs[0] > 0)))
    model = small(env, learning_rate=0.0, policy_kwargs={"log_std_init": -2, "net_arch": [64, 64]})
    model.advise(lambda obs: [int(obs[0] > 0)])
    assert np.mean(best(model.learn(512).policy)[:, 0].round() == SIGNS) > 0.85


def test_wrong_advice_is_dropped_and_a_correction_is_tried_alone():
    model = small(dials(8, reward=pays_for_the_sign), learning_rate=0.02, gamma=0.0)
    model.advise(WRONG)
    assert np.mean(best(model) == SIGNS) == 0
    assert np.mean(best(model.learn(1024)) == SIGNS) > 0.9

    assert not model.advise(WRONG)
    model.advise(RIGHT.replace("sign", "mended"))
    assert model.advice_status == {"sign": "dropped", "mended": "on trial"}
    assert np.mean(best(model) == SIGNS) == 1


def test_a_trial_waits_while_there_is_no_reward():
    model = small(dials(8))
    model.advise(RIGHT)
    assert model.learn(768).advice_status == {"sign": "on trial"}


def hinted(**arguments):
    """A model that has tried good advice, which reads what its network cannot see."""
    model = small(make_vec_env(Hinted, 8), gamma=0.0, **arguments)
    model.advise('hint: IF info["due"][0] THEN 1 ELSE 0 END')
    return model


def obeys(model, states=STATES):
    hints = np.arange(len(states)) % 2
    actions, _ = model.predict(states, deterministic=True, info=[{"due": [h, 0]} for h in hints])
    return np.mean(actions == hints)


def test_advice_that_the_network_cannot_learn_is_kept_whatever_becomes_of_later_advice(tmp_path):
    model = hinted(learning_rate=0.0)
    model.policy.action_net.bias.data[2] = 9  # it is sure of the wrong action
    weights = model.policy.parameters_to_vector()
    assert model.learn(512).advice_status == {"hint": "kept"}
    assert np.array_equal(model.policy.parameters_to_vector(), weights)
    assert obeys(model) == 1

    model.advise("two: IF TRUE THEN 2 END")
    assert obeys(model) == 0
    model.learn(512).save(tmp_path / "model")
    assert model.logger.name_to_value["train/approx_kl"] == pytest.approx(0, abs=1e-6)
    loaded = PPO.load(tmp_path / "model", device="cpu")
    assert loaded.advice_status == {"hint": "kept", "two": "dropped"}
    assert obeys(loaded) == 1
    loaded.advise("FORGET hint")
    assert obeys(loaded) == 0


def test_the_network_overrules_kept_advice_where_it_is_wrong():
    model = hinted(learning_rate=0.01, n_epochs=4).learn(2560)
    assert model.advice_status == {"hint": "kept"}
    assert obeys(model, STATES[STATES[:, 0] < 0.3]) > 0.95
    assert obeys(model, STATES[STATES[:, 0] > 0.85]) < 0.1


def test_logits_that_nothing_supports_shrink_under_kept_advice():
    model = hinted(learning_rate=0.01).learn(512)
    model.set_env(dials(8))  # which pays nothing
    for parameter in [*model.policy.value_net.parameters()]:
        parameter.data.zero_()
    model.policy.optimizer.state.clear()
    model.policy.action_net.bias.data[:] = torch.tensor([5.0, -5.0, 0.0])
    model.learn(256)
    assert model.policy.action_net.bias.abs().max() < 4.9


def test_do_not_moves_an_amount_no_further_than_it_must():
    model = small(dials(actions=spaces.Box(-1, 1, (1,))))
    model.advise("ACTION push = action[0]; IF obs[0] > 0 THEN DO_NOT push < 0.5 END")
    assert best(model)[SIGNS] == pytest.approx(0.5, abs=0.15)
    assert best(model)[~SIGNS] == pytest.approx(0, abs=0.05)


def test_each_lane_has_its_own_memory_and_info_across_calls_of_learn():
    model = small(dials(3), n_steps=8, batch_size=24)
    model.advise("ACTION One = 1")
    model.learn(24)
    model.advise("IF steps_since(One) < 3 THEN NEVER One END")
    model.advise('IF info["due"][1] THEN NEVER 0 END')
    model.learn(240, reset_num_timesteps=False)
    starts = 0
    for log in model.get_env().get_attr("log"):
        for now, (_, info, action, time) in list(enumerate(log))[8:]:
            assert not (info["due"][1] and action == 0)
            assert not (action == 1 and any(s[2] == 1 for s in log[now - min(time, 2) : now]))
            starts += time == 0 and action == log[now - 1][2] == 1
    assert starts  # an episode does not remember the one before


def test_never_holds_after_the_training_environment_was_lent_to_an_evaluation():
    model = small(dials(8), n_steps=4)
    model.advise("IF obs[0] > 0 THEN NEVER (0 OR 2) ELSE NEVER 1 END")
    for _ in range(2):
        evaluate_policy(model.learn(32, reset_num_timesteps=False), model.get_env())
    assert all((action == 1) == (obs[0] > 0) for obs, _, action, _ in logs(model.get_env()))


def test_episodes_that_never_end_are_judged_in_parts(monkeypatch):
    monkeypatch.setattr("tutelage.sb3.rollouts._LONGEST", 10)
    model = small(dials(8, reward=pays_for_the_sign, length=None))
    model.advise(WRONG)
    assert model.learn(512).advice_status == {"sign": "dropped"}


def test_a_bound_remembers_the_amount_that_was_executed():
    model = small(dials(actions=spaces.Box(-1, 1, (1,))))
    model.advise("ACTION push = action[0]; NEVER abs(push - previous(push)) > 0.1")
    steps = logs(model.learn(64).get_env())
    jumps = [abs(b[2] - a[2]) for a, b in pairwise(steps) if b[3]]
    assert 0.09 < np.max(jumps) <= 0.1 + 1e-6


def test_evaluation_in_a_callback_does_not_disturb_the_controllers_of_training():
    class Counter:
        def reset(self):
            self.time = -1

        def __call__(self, observation):
            self.time += 1
            return [self.time]

    space = spaces.Box(0, 5, (1,))
    model = small(dials(actions=space), policy_kwargs={"log_std_init": -20}, learning_rate=0.0)
    model.advise(Counter())
    judge = dials(3, actions=space)
    model.learn(64, EvalCallback(judge, eval_freq=7, n_eval_episodes=3, verbose=0))
    assert all(action == pytest.approx(time) for _, _, action, time in logs(judge))
    guided = [(action, time) for _, _, action, time in logs(model.get_env()) if action > 0.5]
    assert len(guided) > 10
    assert all(action == pytest.approx(time) for action, time in guided)


def test_the_image_example_trains():
    model = catch.train(1024, device="cpu")
    assert model.advice_status["chase"] in ("taught", "kept")
    assert evaluate_policy(model, model.get_env(), 40)[0] > 0.8  # chance is -0.67


def test_refused_advice_changes_nothing():
    model = small(Dial())
    with pytest.raises(TutelageError, match="no entry 2"):
        model.advise("IF obs[0] > 0 THEN 1 END; IF obs[2] > 0 THEN 0 END")
    assert model.advice_status == {}


def test_a_state_without_any_action_stops_training_and_leaves_the_policy_as_it_was():
    model = small(Dial())
    model.advise("stuck: IF obs[0] > 0.5 THEN NEVER (0 OR 1 OR 2) END")
    with pytest.raises(TutelageError, match="by `stuck`"):
        model.learn(64)
    assert model.policy.predict(STATES)[0].shape == (len(STATES),)


def test_actions_that_do_not_start_at_zero_are_refused():
    with pytest.raises(TutelageError, match="start at 0"):
        small(Dial(actions=spaces.Discrete(3, start=-1))).learn(32)
