import numpy as np
import pytest

from tests.learners.driving import FRESH, PLANE, POINTS, Driver, by_sign
from tutelage import Agent
from tutelage.errors import TutelageError
from tutelage.learners.ppo.objective import clipped_gain, logit_gradient, softmax
from tutelage.learners.ppo.settings import Settings


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e308])
def test_a_wild_reward_never_replaces_good_weights(poison):
    driver = Driver(PLANE, "IF obs[0] > 0 THEN 1 END")
    driver.play(POINTS[:2500], by_sign)
    driver.play(POINTS[:1], lambda *_: poison)
    driver.play(POINTS[2500:], by_sign)
    assert np.isfinite(driver.policy(FRESH)).all()
    assert (driver.best(FRESH) == (FRESH[:, 0] > 0)).mean() > 0.9


def test_the_objectives_gradient_matches_finite_differences():
    first_slots, action = np.array([0, 2, 5]), np.array([1, 3])
    logits = np.random.default_rng(0).normal(size=5)

    def loss(logits, old, advantage):
        log_policy = np.concatenate([z - np.log(np.exp(z).sum()) for z in np.split(logits, [2])])
        ratio = np.exp(log_policy[action].sum() - old)
        gain = min(ratio * advantage, np.clip(ratio, 0.8, 1.2) * advantage)
        return -gain + 0.1 * np.exp(log_policy) @ log_policy

    log_policy, policy = logits[None].astype(np.float32), np.zeros((1, 5), np.float32)
    softmax(first_slots, log_policy, policy)
    for log_ratio in (-0.5, 0.1, 0.5):
        for advantage in (-2.0, 2.0):
            old, found = log_policy[0, action].sum() - log_ratio, np.zeros(5, np.float32)
            gain = clipped_gain(log_ratio, advantage, 0.2)
            logit_gradient(first_slots, log_policy[0], policy[0], action, gain, 0.1, found)
            rises = [loss(logits + step, old, advantage) for step in 1e-6 * np.eye(5)]
            expected = (np.array(rises) - loss(logits, old, advantage)) / 1e-6
            np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("discount", 1.5),
        ("discount", "high"),
        ("entropy", np.nan),
        ("learning_rate", 0),
        ("epochs", 2.5),
        ("epochs", True),
        ("hidden", 50),
        ("batch", 4096),
    ],
)
def test_bad_settings_are_refused_by_name(name, value):
    with pytest.raises(TutelageError, match=f"{name} must be .* not {value!r}"):
        Settings(**{name: value})


def test_balances_the_pole_and_recovers_from_wrong_advice():
    agent = Agent("CartPole-v1", learner="ppo")
    assert agent.learn(20_000, target=475, eval_schedule="suite").reached
    agent.advise("IF obs[2] > 0 THEN 0 ELSE 1 END")
    assert agent.evaluate(5).mean < 20
    assert agent.learn(20_000, target=475, eval_schedule="suite").reached
