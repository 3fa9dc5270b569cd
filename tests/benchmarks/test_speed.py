"""That the speed benchmark compares like with like."""

import pytest

from benchmarks.speed import libraries, subjects
from benchmarks.speed.libraries import COMPILED_WORLD, ROLLOUT, WORK
from benchmarks.speed.processes import Subject, in_turns
from benchmarks.speed.rows import Row
from tutelage.learners.ppo.state import NETWORKS


@pytest.mark.parametrize("work", WORK.values())
def test_ppo_takes_every_step_of_adam_that_the_work_calls_for(work):
    agent = libraries.tutelage(work, COMPILED_WORLD)
    agent.learn(ROLLOUT + work.envs)
    assert (agent.world.lanes, bool(agent.world.compiled)) == (work.envs, True)
    assert agent.learner.state.steps[NETWORKS] == work.epochs * ROLLOUT // work.batch


def test_none_of_the_hundred_rules_is_a_repeat_or_shares_a_condition():
    agent = libraries.tutelage(WORK["A"], COMPILED_WORLD, subjects.random_rules(100))
    assert (len(agent.book.rules), len(agent.wiring.unit_keys)) == (100, 300)


def test_a_subject_is_asked_in_its_own_process_and_its_failure_is_told():
    (times,) = in_turns([Subject(subjects.predicting, "tutelage", 10)], rounds=2)
    assert len(times) == 2
    assert all(seconds > 0 for seconds in times)
    with pytest.raises(RuntimeError, match="failed"):
        Subject(subjects.training, "no such library", "A", COMPILED_WORLD, 1).once()


def test_a_row_says_when_its_goal_is_missed():
    rows = [Row("work", "a", "b", 1.5, 2, at_most) for at_most in (False, True)]
    assert list(map(str, rows)) == [
        "| work | a | b | 1.5 | ≥ 2, missed |",
        "| work | a | b | 1.5 | ≤ 2 |",
    ]
