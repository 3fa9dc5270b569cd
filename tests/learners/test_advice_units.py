import numpy as np
import pytest

from tests.learners.driving import Driver, box, perceive, schema_of
from tutelage.learners.ballot import ballot_backward, sway, tally
from tutelage.learners.conditions import (
    DEGREE,
    conditions_backward,
    conditions_forward,
    measure,
)
from tutelage.learners.parameters import GRADIENT, WEIGHTS

PLANE = schema_of(box(2), 4)
POINTS = np.random.default_rng(0).normal(size=(6000, 2))
FRESH = np.random.default_rng(1).normal(size=(400, 2))
TANGLE = """
IF obs[0] > 0.2 AND NOT (obs[1] >= 0.5 OR obs[0] + obs[1] < -1) THEN INFER Odd END;
IF obs[1] < -1 THEN INFER Odd END;
IF Odd THEN (0 OR 1) ELSE 2 END;
IF NOT Odd OR round(obs[1]) == 1 THEN DO_NOT 3 END;
IF obs[0] < 0 AND obs[1] > 0 AND obs[0] > -1 THEN argmax(obs) END;
IF obs[0] > 1.5 THEN NEVER 0 END;
"""


def by_sign(point, action):
    return action[0] == (point[0] > 0)


@pytest.fixture(scope="module")
def certainty():
    driver = Driver(PLANE, entropy=0)
    driver.play(POINTS, by_sign)
    arrays = driver.learner.arrays()
    assert np.median(driver.policy(FRESH).max(axis=1)) > 0.999
    return arrays


@pytest.fixture
def confident(certainty):
    driver = Driver(PLANE)
    driver.learner.restore(certainty)
    return driver


@pytest.mark.parametrize("seen", [0, 300])
@pytest.mark.parametrize("unit", [1, 1e-3, 1e-60, 1e9])
def test_advice_means_what_it_says_in_any_units(unit, seen):
    driver = Driver(PLANE, "IF obs[0] > 0 THEN 3 END; IF obs[1] >= 0 THEN DO_NOT 1 END")
    driver.play(POINTS[:seen] * unit, by_sign)
    states = np.array([[-1, -1], [0, -1e-6], [1e-6, -1], [-1, 0]]) * unit
    policy = driver.policy(states)
    np.testing.assert_allclose(policy[:2], 0.25, atol=0.02)
    assert policy[2, 3] > 0.75
    assert policy[3, 1] < 0.05


def test_a_confident_agent_takes_advice_and_is_otherwise_unchanged(confident):
    states = np.concatenate([FRESH, 10 * FRESH])
    before = confident.policy(states)
    confident.advise("LET lift = obs[1] * 2; LET n = round(obs[0]); IF lift > 1 THEN 3 END")
    after, applies = confident.policy(states), states[:, 1] > 0.5
    assert (after[applies].argmax(axis=1) == 3).all()
    assert after[applies].max() < 0.99
    np.testing.assert_array_equal(after[~applies], before[~applies])


def test_a_confident_agent_gives_up_a_discouraged_action(confident):
    before = confident.policy(FRESH)
    confident.advise("IF obs[1] > 0 THEN DO_NOT 1 END; IF obs[1] > 1 THEN DO_NOT 0 END")
    after, height = confident.policy(FRESH), FRESH[:, 1]
    assert (after[height > 0].argmax(axis=1) != 1).all()
    assert (after[height > 1].argmax(axis=1) > 1).all()
    np.testing.assert_array_equal(after[height <= 0], before[height <= 0])


def test_the_agent_keeps_its_own_order_among_alternatives(confident):
    before = confident.policy(FRESH)
    confident.advise("IF obs[0] > -99 THEN (2 OR 3) END")
    np.testing.assert_array_equal(confident.best(FRESH), 2 + before[:, 2:].argmax(axis=1))


@pytest.mark.parametrize(
    "wrong",
    [
        "IF obs[1] > 0 THEN 3 END",
        "IF obs[0] > 0 THEN DO_NOT 1 END",
        "; ".join(f"IF obs[1] > {-n / 10} THEN 3 END" for n in range(30)),
    ],
    ids=["do", "do not", "many"],
)
def test_experience_overrules_wrong_advice(confident, wrong):
    confident.advise(wrong)
    assert (confident.best(FRESH) == (FRESH[:, 0] > 0)).mean() < 0.6
    confident.play(POINTS[:5000], by_sign)
    assert (confident.best(FRESH) == (FRESH[:, 0] > 0)).mean() > 0.9


def test_what_a_rule_learned_survives_later_advice():
    driver = Driver(PLANE, "LET a = obs[0] + obs[1]; IF a > 0.5 THEN 1 ELSE 3 END")
    driver.play(POINTS[:2200], by_sign)
    before = driver.policy(FRESH)
    driver.advise("LET b = obs[0] * obs[1]; IF b > 99 AND obs[0] > 0 THEN 2 END")
    np.testing.assert_array_equal(driver.policy(FRESH), before)


@pytest.mark.parametrize("unit", [1, 1e-4])
def test_a_rough_boundary_moves_to_where_it_belongs(unit):
    """The networks are held still, and the true boundary is slanted."""
    driver = Driver(PLANE, f"IF obs[0] > {0.5 * unit} THEN 1 ELSE 0 END", learning_rate=1e-12)
    right = FRESH[:, 0] + 0.4 * FRESH[:, 1] > 0
    assert (driver.best(FRESH * unit) == right).mean() < 0.85
    for _ in range(3):
        driver.play(POINTS * unit, lambda x, a: a[0] == (x[0] + 0.4 * x[1] > 0))
    assert (driver.best(FRESH * unit) == right).mean() > 0.93


def test_unrefined_units_agree_with_the_advice_as_written():
    driver = Driver(PLANE, TANGLE)
    driver.play(POINTS[:100], by_sign)
    conditions = driver.learner.state.conditions
    distances = np.zeros(conditions.signals.shape[1], np.float32)
    for point in np.concatenate([FRESH, FRESH.round(1)]):
        reading = perceive(driver.wiring, point).reading
        measure(conditions, reading, distances)
        conditions_forward(conditions, distances, point.astype(np.float32), False)
        np.testing.assert_array_equal(
            conditions.signals[DEGREE, : len(reading.truth)], reading.truth
        )


@pytest.mark.parametrize("point", [[0.3, 0.4], [-0.1, 0.1], [0.1, -0.9], [-0.8, 0.6]])
def test_gradients_match_finite_differences(point):
    driver, generator = Driver(PLANE, TANGLE), np.random.default_rng(0)
    driver.play(POINTS[:100], by_sign)
    conditions, ballot = driver.learner.state.conditions, driver.learner.state.ballot
    conditions.parameters[WEIGHTS] = generator.normal(0, 0.3, conditions.parameters.shape[1])
    ballot.parameters[WEIGHTS] = generator.uniform(0.1, 0.45, ballot.parameters.shape[1])
    percept, amounts = perceive(driver.wiring, point), np.array(point, np.float32)
    slots = percept.reading.slots.astype(np.int32)
    distances = np.zeros(conditions.signals.shape[1], np.float32)
    measure(conditions, percept.reading, distances)
    logits, d_logits, biases = generator.normal(0, 2, (3, 4)).astype(np.float32)
    leverage = np.zeros((4, 2, 2), np.float32)

    def loss():
        conditions_forward(conditions, distances, amounts, True)
        tally(ballot, conditions.signals, slots)
        sway(ballot, logits, percept.allowed, biases, leverage)
        return biases.astype(float) @ d_logits

    loss()
    ballot_backward(ballot, conditions.signals, slots, leverage, d_logits)
    conditions_backward(conditions)
    for parameters in (conditions.parameters, ballot.parameters):
        weights, expected = parameters[WEIGHTS], []
        for index, weight in enumerate(weights.copy()):
            ends = []
            for weights[index] in (weight + 0.01, weight - 0.01, weight):
                ends.append(loss())
            expected.append((ends[0] - ends[1]) / 0.02)
        assert np.abs(expected).max() > 0.05
        np.testing.assert_allclose(parameters[GRADIENT], expected, atol=2e-3, rtol=2e-3)
