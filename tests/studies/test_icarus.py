import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from tutelage import Agent
from tutelage.studies.icarus.arms import STEPS, Arm, Drives, plan_text
from tutelage.studies.icarus.pace import Curve, estimate
from tutelage.studies.icarus.trials import trial


def drives(steps, rewards):
    """Seeds that earn these rewards per step between the readings."""
    totals = np.cumsum(np.asarray(rewards) * np.diff(steps), axis=1)
    return Drives(1, {"seconds": np.array([steps]), "reward": np.insert(totals, 0, 0, axis=1)})


def drive(arm, steps):
    return arm.scores([trial(**job | {"marks": [steps]}) for job in arm.jobs(quick=False)])


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("structured", 1 + 4 + 2 + 3 + 1),
        ("flat", 3**4 * 5**2 * 2 * 5 + 1),
        ("aligned-7", 255 * 5),
        ("unaligned-7", 255 * 5),
        ("aligned-14", 8099 * 5),
        ("unaligned-14", 8099 * 5),
    ],
)
def test_the_plans_have_the_papers_sizes(name, pairs):
    agent = Agent("tutelage/Freeway-v0", plan=plan_text(name), advice="LET resource = 1")
    assert agent.plan.pairs == pairs


def test_learning_improves_on_the_structured_plan_at_random():
    learned, random = (drive(Arm("structured", at_random=r), 20_000) for r in (False, True))
    assert learned.final().mean() > random.final().mean() + 10


def test_an_agent_that_asks_nothing_cannot_tell_the_orders_apart():
    def rewards(resource):
        plans = "aligned-7", "unaligned-14"
        return [drive(Arm(plan, resource, seeds=1), 500).final() for plan in plans]

    assert np.array_equal(*rewards(0))
    assert not np.array_equal(*rewards(1))


def test_a_level_is_reached_where_the_best_rising_curve_crosses_it():
    steps = np.array([0, *np.geomspace(10, STEPS, 40)])
    rewards = np.linspace(-10, 0, 40) + np.random.default_rng(0).normal(0, 3, (4, 40))
    fit = isotonic_regression(rewards.mean(axis=0), weights=np.diff(steps)).x
    for level in (-7, -5, -3):
        found = estimate(lambda curve, level=level: curve.reaches(level), drives(steps, rewards))
        assert found.low <= found.value == steps[np.argmax(fit >= level)] <= found.high


def test_improvement_is_measured_from_random_choice_to_the_final_reward():
    steps = [0, 100, 1_000, 10_000, 100_000, STEPS]
    learner, random = drives(steps, [[-200, -115, -105, -100, -100]]), drives(steps, [[-200] * 5])
    assert learner.final() == pytest.approx([-100])
    assert estimate(Curve.improves, learner, random).value == 1_000


def test_the_quick_version_writes_every_table(cli, tmp_path):
    found = cli("reproduce icarus --quick --workers 1 --out found --json").json["experiments"]
    assert list(found) == ["figure3", "figure5", "figure6", "rewards"]
    assert [row[:2] for row in found["figure6"]["rows"]] == [
        ["structured", "11"],
        ["flat", "20,251"],
    ]
    assert all((tmp_path / f"found/{name}.png").stat().st_size > 10_000 for name in found)
    assert "figure5" in cli("reproduce icarus --only table3", status=2).err
