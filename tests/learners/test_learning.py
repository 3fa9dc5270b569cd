"""What holds for both general-purpose learners."""

from functools import partial

import numpy as np
import pytest

from tests.learners.driving import FRESH, PLANE, POINTS, Driver, box, by_sign, schema_of
from tutelage.schema import RUNNING, TERMINATED, TRUNCATED

SHORT_MEMORY = {"guided": {"replay": 256, "reuse": 32}, "ppo": {"rollout": 128, "epochs": 2}}


@pytest.fixture(params=SHORT_MEMORY)
def new_driver(request):
    return partial(Driver, learner=request.param)


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


@pytest.mark.parametrize(
    ("scale", "offset", "pay", "wage"),
    [(1, 0, 1, 0), (1e5, 0, 1e6, 0), (1e-4, 0, 1e-4, 0), (1, 1e5, 1, 1e6), (1e37, 0, 1e30, 0)],
)
def test_learns_in_any_units(new_driver, scale, offset, pay, wage):
    def dress(points):
        return np.column_stack([points * scale + offset, np.full(len(points), 7.7)])

    driver = new_driver(schema_of(box(3), 3))
    driver.play(dress(POINTS), lambda x, a: wage + pay * (a[0] == (x[0] > offset)))
    assert (driver.best(dress(FRESH)) == (FRESH[:, 0] > 0)).mean() > 0.95


def test_learns_each_component_of_a_compound_action(new_driver):
    driver = new_driver(schema_of(box(2), 2, 3))
    driver.play(POINTS, lambda x, a: int(a[0] == (x[0] > 0)) + int(a[1] == 3 + (x[1] > 0)))
    policy = driver.policy(FRESH)
    if driver.learner.scores == "probabilities":
        np.testing.assert_allclose([policy[:, :2].sum(1), policy[:, 2:].sum(1)], 1, atol=1e-5)
    assert (policy[:, :2].argmax(1) == (FRESH[:, 0] > 0)).mean() > 0.9
    assert (policy[:, 2:].argmax(1) == 1 + (FRESH[:, 1] > 0)).mean() > 0.9


def test_learns_an_arbitrary_table_of_categories(new_driver):
    table = np.random.default_rng(0).integers(3, size=20)
    driver = new_driver(schema_of(box(1, -5, 14, integer=True, categorical=True), 3))
    driver.play(np.arange(4000) % 20 - 5, lambda x, a: a[0] == table[x + 5])
    np.testing.assert_array_equal(driver.best(np.arange(-5, 15)), table)


def test_never_takes_a_masked_slot_however_well_it_pays(new_driver):
    driver, generator = new_driver(PLANE, "IF obs[0] > -9 THEN 2 END"), np.random.default_rng(0)
    for point in POINTS:
        mask = generator.permutation([True, False, generator.random() < 0.5])
        action = driver.choose(point, mask)
        assert mask[action[0]]
        driver.observe(action, action[0] == 2)
    if driver.learner.scores == "probabilities":
        assert (driver.policy(FRESH, [True, True, False])[:, 2] == 0).all()


@pytest.mark.parametrize(("ending", "best"), [(TRUNCATED, 1), (TERMINATED, 0)])
def test_only_truncation_bootstraps_from_the_last_state(new_driver, ending, best):
    """In state 0, action 0 earns 1. Action 1 earns nothing, and ends in state 1, worth 5."""
    driver = new_driver(schema_of(box(1), 2))
    for _ in range(1500):
        driver.observe(driver.choose([1]), 5)
        action = driver.choose([0])
        driver.observe(action, 1 - action[0], ending if action[0] else TERMINATED, last=[1])
    assert driver.best([[0]]) == [best]


def test_lanes_keep_their_episodes_apart(new_driver):
    """The first action of three is paid for on the last step, and each lane wants another."""
    driver, lanes = new_driver(schema_of(box(3), 3), lanes=3), range(3)
    first = [0, 0, 0]
    for step in range(2000):
        stages = [max(step - lane, 0) % 3 for lane in lanes]
        states = [[lane, stages[lane], stages[lane] and first[lane]] for lane in lanes]
        actions = [driver.choose(states[lane], lane=lane) for lane in lanes]
        for lane, stage, action in zip(lanes, stages, actions, strict=True):
            first[lane] = first[lane] if stage else action[0]
            paid, ending = first[lane] == lane, TERMINATED if stage == 2 else RUNNING
            driver.observe(action, paid and stage == 2, ending, lane=lane)
    assert driver.best([[lane, 0, 0] for lane in lanes]).tolist() == [0, 1, 2]


def test_every_lane_may_be_truncated_on_every_step(new_driver):
    driver = new_driver(PLANE, lanes=50, discount=0)
    for points in np.tile(POINTS, (2, 1)).reshape(-1, 50, 2):
        actions = [driver.choose(point, lane=lane) for lane, point in enumerate(points)]
        for lane, (point, action) in enumerate(zip(points, actions, strict=True)):
            driver.observe(action, by_sign(point, action), TRUNCATED, point, lane)
    assert (driver.best(FRESH) == (FRESH[:, 0] > 0)).mean() > 0.9


def test_an_abandoned_step_teaches_nothing(new_driver):
    policies = []
    for reward in (0, 1000):
        driver = new_driver(PLANE)
        driver.observe(driver.choose([1, 1]), reward, RUNNING)
        driver.learner.abandon(0)
        driver.play(POINTS[:600], by_sign)
        policies.append(driver.policy(FRESH))
    np.testing.assert_array_equal(*policies)


def test_learns_from_the_action_that_was_executed(new_driver):
    driver, generator = new_driver(PLANE), np.random.default_rng(0)
    for point in POINTS[:2000]:
        driver.choose(point)
        action = generator.integers(3, size=1)
        driver.observe(action, action[0] == 2)
    assert (driver.best(FRESH) == 2).all()


@pytest.mark.parametrize("stop", [0, 1, 200, 255, 256, 257, 258, 415])
def test_restoring_at_any_call_goes_on_bit_for_bit(new_driver, stop):
    first, later = "IF obs[0] > 0 THEN 1 END", "LET n = round(obs[1]); IF n < 0 THEN DO_NOT 2 END"
    settings = SHORT_MEMORY[new_driver.keywords["learner"]]

    def run(driver, calls, action=None):
        for call in calls:
            if call == 100:
                driver.advise(later)
            if call % 2 == 0:
                action = driver.choose(POINTS[call])
            else:
                ending = {21: TRUNCATED, 51: TERMINATED}.get(call % 60, RUNNING)
                driver.observe(action, by_sign(POINTS[call - 1], action), ending, POINTS[call])
        return action

    whole, start = new_driver(PLANE, first, **settings), new_driver(PLANE, first, **settings)
    run(whole, range(900))
    action = run(start, range(stop))
    start.policy(FRESH[:3])
    rest = new_driver(PLANE, f"{first}; {later}" if stop > 100 else first, seed=9, **settings)
    rest.learner.restore(start.learner.arrays())
    run(rest, range(stop, 900), action)
    assert_same(whole.learner.arrays(), rest.learner.arrays())


@pytest.mark.parametrize(
    ("learner", "name", "spoil"),
    [
        ("ppo", "networks.parameters", lambda array: array[:, 1:]),
        ("ppo", "stream", lambda array: array.astype(float)),
        ("ppo", "unheard_of", lambda _: np.zeros(1)),
        ("ppo", "rollout.following", lambda array: array + 10_000),
        ("ppo", "rollout.order", lambda array: array * 0),
        ("ppo", "rollout.latest", lambda array: array + 400),
        ("guided", "critic.average", lambda array: array[1:]),
        ("guided", "replay.rewards", lambda array: array[1:]),
        ("guided", "replay.following", lambda array: array + 10_000),
        ("guided", "replay.actions", lambda array: array - 1),
        ("guided", "replay.cells", lambda array: array + 2**16),
        ("guided", "trust.spells", lambda array: array + 2),
    ],
)
def test_arrays_that_do_not_fit_are_refused_and_change_nothing(learner, name, spoil):
    trained, driver = (Driver(PLANE, learner=learner, seed=seed) for seed in (0, 1))
    trained.play(POINTS[:100], by_sign)
    arrays, before = trained.learner.arrays(), driver.learner.arrays()
    with pytest.raises(ValueError, match=name.split(".")[0]):
        driver.learner.restore(arrays | {name: spoil(arrays.get(name))})
    assert_same(before, driver.learner.arrays())
