import gymnasium as gym
import numpy as np
import pytest

from tests.learners.driving import FRESH, PLANE, POINTS, Driver, box, by_sign, perceive, schema_of
from tutelage import Agent
from tutelage.circuit.wiring import wire
from tutelage.errors import TutelageError
from tutelage.language import Book
from tutelage.learners.encoder import Encoding
from tutelage.learners.guided import critic, trust
from tutelage.learners.guided.advice import consult
from tutelage.learners.moments import DEVIATION
from tutelage.learners.parameters import GRADIENT, WEIGHTS, block_of
from tutelage.schema import RUNNING, TERMINATED


def guided(advice="", schema=PLANE, **settings):
    return Driver(schema, advice, learner="guided", **settings)


def plain_network(weights, blocks, amounts, labels):
    first, second, head = (weights[at : at + m * n].reshape(m, n) for at, m, n in blocks)

    def activate(layer):
        layer = np.maximum(layer, 0)
        return layer / np.sqrt(2 * (layer**2).mean(axis=1, keepdims=True) + 1e-5)

    layer = activate(first[0] + amounts @ first[1:3] + first[labels].sum(axis=1))
    out = activate(second[0] + layer @ second[1:]) @ head[:, :16].T + head[:, 16]
    advantages = [part - part.mean(axis=1, keepdims=True) for part in (out[:, 1:3], out[:, 3:])]
    return np.column_stack([out[:, 0], *advantages])


def test_the_critic_matches_a_plain_network_and_finite_differences():
    schema, generator = schema_of(box(2, 0, 3, integer=True), 2, 3), np.random.default_rng(0)
    network = critic.new_critic(Encoding(schema, wire(Book(schema))), schema.first_slots, 16, 7)
    parameters, blocks = network.network.parameters, network.network.blocks[0]
    parameters[WEIGHTS] = generator.normal(0, 0.5, parameters.shape[1])
    amounts = generator.normal(size=(7, 2)).astype(np.float32)
    labels = generator.integers(3, 11, (7, 2), np.int32)
    out, slopes = np.zeros((7, 6), np.float32), generator.normal(size=(7, 6))
    weights = parameters[WEIGHTS].astype(float)

    critic.forward(network, parameters[WEIGHTS], amounts, labels, out)
    np.testing.assert_allclose(out, plain_network(weights, blocks, amounts, labels), atol=1e-5)

    critic.backward(network, amounts, labels, slopes.astype(np.float32))
    losses = [
        (slopes * plain_network(weights + step, blocks, amounts, labels)).sum()
        for step in (0, *1e-7 * np.eye(len(weights)))
    ]
    expected = (np.array(losses[1:]) - losses[0]) / 1e-7
    np.testing.assert_allclose(parameters[GRADIENT], expected, atol=1e-3)
    assert all(block_of(parameters, block)[GRADIENT].any() for block in blocks)


def test_scores_are_expected_returns():
    """Three steps of a corridor, each worth 1, 2 or 3 by the action."""
    driver = guided(schema=schema_of(box(1), 3), discount=0.5)
    for step in range(6000):
        action = driver.choose([step % 3])
        driver.observe(action, 1 + action[0], TERMINATED if step % 3 == 2 else RUNNING)
    expected = np.array([[2.25], [1.5], [0]]) + np.array([1, 2, 3])
    np.testing.assert_allclose(driver.policy([[0], [1], [2]]), expected, atol=0.25)


def test_a_rare_disaster_outweighs_frequent_small_gains():
    driver, generator = guided(schema=schema_of(box(1), 2)), np.random.default_rng(0)
    driver.play(np.zeros(4000), lambda _, a: a[0] * (1 if generator.random() < 0.8 else -20))
    assert driver.best([[0]]) == [0]


def test_advice_that_the_learner_cannot_match_keeps_deciding_the_best_action():
    """Returns are noisy, and the pattern that pays is too fine for the network."""
    driver, generator = (
        guided("IF sin(200 * obs[0]) > 0 THEN 1 ELSE 0 END"),
        np.random.default_rng(0),
    )
    driver.play(POINTS, lambda x, a: generator.normal(a[0] == (np.sin(200 * x[0]) > 0), 0.5))
    assert (driver.best(FRESH) == (np.sin(200 * FRESH[:, 0]) > 0)).mean() > 0.8


def test_advice_keeps_deciding_the_best_action_until_there_is_any_reward():
    driver = guided("IF obs[0] > 0 THEN 1 ELSE 2 END")
    driver.play(POINTS[:1000], lambda *_: 0)
    np.testing.assert_array_equal(driver.best(FRESH), np.where(FRESH[:, 0] > 0, 1, 2))


def test_curiosity_alone_does_not_teach_the_learner_to_fear_endings():
    driver = guided(schema=schema_of(box(2), 2))
    for point in POINTS[:2000]:
        action = driver.choose(point)
        driver.observe(action, 0, TERMINATED if action[0] else RUNNING)
    going_on, ending = driver.policy(FRESH).mean(axis=0)
    assert ending > 0.5 * going_on > 0


def test_wrong_advice_soon_guides_few_steps_and_is_overruled():
    driver, followed = guided("IF obs[0] > -9 THEN 2 END"), []
    driver.play(POINTS[:1500], lambda x, a: followed.append(a[0] == 2) or by_sign(x, a))
    assert np.mean(followed[-500:]) < 0.1
    assert (driver.best(FRESH) == (FRESH[:, 0] > 0)).mean() > 0.9


@pytest.mark.parametrize(("rate", "holds"), [(0.01, True), (0, False)])
def test_a_misplaced_boundary_moves_towards_where_its_action_pays(rate, holds):
    driver = guided("IF obs[0] > 0.5 THEN 1 END", advice_rate=rate)
    driver.play(np.tile(POINTS, (2, 1)), by_sign)
    driver.policy([[0.35, 0]])
    consult(driver.learner.state, perceive(driver.wiring, [0.35, 0]).reading)
    assert driver.learner.state.ballot.tallies[1].any() == holds


def test_a_later_name_is_learned_from_although_old_steps_lack_it():
    def pays(point, action):
        return action[0] == (np.sin(200 * point[0]) > 0)

    driver = guided()
    driver.play(POINTS[:500], pays)
    before = driver.policy(FRESH)
    driver.advise("LET wave = sin(200 * obs[0])")
    np.testing.assert_allclose(driver.policy(FRESH), before, atol=1e-6)
    driver.play(POINTS[500:], pays)
    assert (driver.best(FRESH) == (np.sin(200 * FRESH[:, 0]) > 0)).mean() > 0.85


class Corridor(gym.Env):
    """Only one action of four leads on, the others lead nowhere, and only the far end pays."""

    observation_space = gym.spaces.Discrete(30)
    action_space = gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place += action == self.place * self.place // 3 % 4
        return self.place, float(self.place == 29), self.place == 29, False, {}


@pytest.mark.parametrize("seed", range(4))
def test_a_distant_reward_is_found_even_when_the_advice_walks_into_a_wall(seed):
    corridor = gym.wrappers.TimeLimit(Corridor(), 100)
    agent = Agent(corridor, seed=seed, advice="IF obs >= 0 THEN 0 END")
    agent.learn(3000)
    assert agent.evaluate(1).mean == 1


def test_wrong_advice_to_a_trained_agent_is_obeyed_and_then_overruled():
    agent = Agent("MountainCar-v0")
    assert agent.learn(20_000, target=-115, eval_schedule="suite").reached
    agent.advise("IF position < 0.5 THEN Right END")
    assert agent.evaluate(5).mean == -200
    assert agent.learn(10_000, target=-115, eval_schedule="suite").reached


@pytest.mark.parametrize(
    ("name", "value"), [("discount", 1.5), ("reuse", 0), ("hidden", 50), ("replay", "many")]
)
def test_bad_settings_are_refused_by_name(name, value):
    with pytest.raises(TutelageError, match=name):
        Agent("CartPole-v1", learner="guided", **{name: value})


def test_early_optimism_gives_way_to_a_very_rare_disaster():
    """The gamble pays 1, but costs 200 once in fifty times."""
    driver, generator = guided(reuse=32), np.random.default_rng(0)
    points = generator.normal(size=(30_000, 2))
    driver.play(points, lambda _, a: (a[0] == 1) * (1 if generator.random() < 0.98 else -200))
    assert (driver.best(FRESH) == 1).mean() < 0.2


@pytest.mark.parametrize(("advised", "leads"), [(0.9, False), (1.5, True)])
def test_advice_that_may_loop_needs_a_wide_lead(advised, leads):
    record, generator = trust.new_trust(1), np.random.default_rng(0)
    trust.renew(record)
    for _ in range(20_000):
        mean = advised if record.spells[0, trust.ARM] == trust.GUIDED else 0.8
        trust.note_step(record, 0, generator.normal(mean, 0.4), True)
    assert trust.advice_leads(record, False)
    assert trust.advice_leads(record, True) == leads


def test_a_step_that_paid_is_not_taken_for_a_loop():
    driver, followed = guided("IF obs[0] > -9 THEN 1 END"), 0
    for _ in range(1000):
        action = driver.choose([0, 0])
        driver.observe(action, float(action[0] == 1), RUNNING)
        followed += action[0] == 1
    assert followed > 750


def cliff():
    return gym.make("CliffWalking-v1", max_episode_steps=200)


def test_a_fall_does_not_keep_the_learner_from_the_shorter_way():
    """The way along the edge takes 13 steps, and the one farthest from it 17."""
    names = "LET row = obs // 12; LET col = obs % 12;"
    agents = [Agent(cliff, seed=seed, advice=names) for seed in range(3)]
    outcomes = [agent.learn(8000, target=-15, eval_schedule="suite") for agent in agents]
    assert sum(outcome.reached for outcome in outcomes) >= 2


@pytest.mark.parametrize(("name", "discrete"), [("obs > 5", True), ("obs / 5", False)])
def test_a_flag_leaves_a_world_discrete(name, discrete):
    assert Agent(cliff, advice=f"LET extra = {name}").learner.state.discrete == discrete


def test_new_advice_that_lost_does_not_wait_for_a_long_episode_to_end():
    record = trust.new_trust(1)

    def play(steps):
        return [trust.note_step(record, 0, 1.0, step == steps - 1) for step in range(steps)]

    for steps in (10, 20, 150):
        play(steps)
    trust.renew(record)
    play(9)
    assert trust.advice_leads(record, False)
    reviews = [trust.note_step(record, 0, 1.0, False) for _ in range(250)]
    assert any(reviews)
    assert not trust.advice_leads(record, False)


def test_where_losing_advice_leads_does_not_set_the_scale_of_the_inputs():
    driver, generator, place = guided("IF obs[1] > -9 THEN 1 END"), np.random.default_rng(0), 0
    for step in range(2000):
        action = driver.choose([place + generator.normal(), 0])
        is_guided = driver.learner.state.trust.spells[0, trust.ARM] == trust.GUIDED
        ended = step % 10 == 9
        driver.observe(action, -float(is_guided), TERMINATED if ended else RUNNING)
        place = 100 * (is_guided and not ended)
    assert driver.learner.state.encoder.moments[0, DEVIATION] < 5
