"""The advice benchmark, on tasks cut down to a moment's work."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from benchmarks.advice.figures import figures
from benchmarks.advice.plan import OWN, Plan, best_knobs, sb3_jobs
from benchmarks.advice.records import Run, Runs, read_file, read_folder
from benchmarks.advice.report import publish
from benchmarks.advice.tasks import read_tasks
from benchmarks.advice.uses import KNOBS, Masked, imitate
from tutelage import Agent

TASKS = read_tasks()
CARTPOLE, ACROBOT = TASKS["cartpole"], TASKS["acrobot"]


def runs(task, arm, *steps, reached=True, limit=None, first_seed=100, **more):
    return [
        Run(task.name, arm, seed, count, reached, limit or task.budget, 0, 0.0, 0.0, **more)
        for seed, count in enumerate(steps, first_seed)
    ]


def figure(found, setting):
    return next(
        f for f in figures(Runs(found), [CARTPOLE, ACROBOT]) if f.setting.startswith(setting)
    )


def test_every_arm_runs_once_and_is_reported(tmp_path):
    task = replace(CARTPOLE, target=5, budget=600, env_args={"max_episode_steps": 20})
    totals = []
    plan = Plan([task], list(OWN), [100], tmp_path, 4, 1, lambda done, total: totals.append(total))
    plan.run()
    finished = Runs(read_folder(tmp_path))
    assert {run.arm for run in finished.all} == set(OWN)
    assert all(run.reached for run in finished.all)
    unadvised = finished.find(task, "none", 100).steps
    assert finished.find(task, "late", 100).start == unadvised // 4
    assert finished.find(task, "recovery", 100).start == unadvised
    assert finished.find(task, "ceiling-rough", 100).steps == 2 * unadvised

    totals.clear()
    plan.run()
    assert not totals

    text = publish(finished, [], [task], tmp_path / "report")
    assert "| rough, against no advice | 5 times fewer | 1.00 | **no** | 1 | 1 |" in text
    assert (tmp_path / "report" / "curves.png").read_bytes().startswith(b"\x89PNG")
    kept = read_file(tmp_path / "report" / "runs.jsonl")
    assert [(run.arm, run.steps) for run in kept] == [(r.arm, r.steps) for r in finished.all]


def test_a_short_run_counts_as_2000_steps_and_a_miss_as_twice_the_budget():
    found = runs(CARTPOLE, "none", 8000) + runs(CARTPOLE, "rough", 500)  # 4 times
    found += runs(ACROBOT, "none", 200_000, reached=False) + runs(ACROBOT, "rough", 16_000)  # 25
    gain = figure(found, "rough, against no advice")
    assert (gain.reached, gain.met, gain.tasks) == ("10.00", True, 2)


def test_a_task_that_is_missed_without_advice_does_not_excuse_wrong_advice():
    found = runs(CARTPOLE, "none", 8000) + runs(CARTPOLE, "wrong", 12_000)
    for arm in ("none", "wrong"):
        found += runs(ACROBOT, arm, 200_000, reached=False)
    cost = figure(found, "wrong, against no advice")
    assert (cost.reached, cost.met, cost.tasks) == ("1.50", False, 1)


def test_a_rival_that_was_cut_counts_as_if_it_had_arrived_then():
    found = runs(CARTPOLE, "rough", 3000) + runs(CARTPOLE, "fade", 30_000)
    found += runs(CARTPOLE, "obey", 12_000, reached=False, limit=12_000)
    best = figure(found, "rough, against the best")
    assert best.setting.endswith("(obey)")
    assert best.reached == "≥ 4.00"


def test_late_advice_is_set_against_the_steps_that_were_still_needed():
    found = runs(CARTPOLE, "none", 40_000) + runs(CARTPOLE, "late", 15_000, start=10_000)
    assert figure(found, "rough, a quarter").reached == "6.00"


def test_stable_baselines3_makes_only_the_runs_that_can_change_its_median():
    def wanted(found):
        jobs = sb3_jobs(CARTPOLE, Runs(found))
        return [(job["algorithm"], job["seed"], job["limit"]) for job in jobs]

    assert wanted([]) == [("ppo", seed, 100_000) for seed in (100, 101, 102)]
    ppo = runs(CARTPOLE, "sb3-ppo", 9000, 10_000, 20_000, 30_000, 31_000)
    assert wanted(ppo[:3]) == [("ppo", 103, 20_000)]
    assert wanted(ppo) == [("dqn", seed, 20_000) for seed in (100, 101, 102)]
    missed = runs(CARTPOLE, "sb3-dqn", 20_000, 20_000, 20_000, reached=False, limit=20_000)
    assert wanted(ppo + missed[:2]) == [("dqn", 102, 20_000)]
    assert wanted(ppo + missed) == []

    ours = runs(CARTPOLE, "none", 5000)
    assert figure(ours + ppo + missed, "no advice, against").reached == "4.00"
    quicker = runs(CARTPOLE, "sb3-dqn", *[10_000] * 5, limit=20_000)
    assert figure(ours + ppo + quicker, "no advice, against").reached == "2.00"


def test_a_knob_is_chosen_over_all_tasks():
    low, middle, high = KNOBS["fade"]
    tuning = []
    for knob, cartpole, acrobot in [
        (low, 2000, 90_000),
        (middle, 9000, 9000),
        (high, 4000, 10_000),
    ]:
        tuning += runs(CARTPOLE, "fade", cartpole, knob=knob) + runs(
            ACROBOT, "fade", acrobot, knob=knob
        )
    best = best_knobs([CARTPOLE, ACROBOT], tuning)
    assert (best["fade"], best["opening"]) == (high, KNOBS["opening"][1])


@pytest.mark.parametrize("drawn", [False, True])
def test_masks_allow_what_the_rules_advise(drawn):
    env = Masked(TASKS["taxi"], drawn)
    south, east = 0, 2
    env.reset(seed=0)
    env.unwrapped.s = env.unwrapped.encode(0, 0, 3, 0)  # the passenger is to the south-east
    allowed = set(np.flatnonzero(env.step(1)[-1]["action_mask"]))
    assert allowed in (({south}, {east}) if drawn else ({south, east},))


def test_a_clone_prefers_the_advised_action_without_being_given_the_rules():
    with Agent("CartPole-v1") as agent:
        imitate(agent, CARTPOLE, 400)
        followed = []

        def watch(percept, action):
            followed.append(action[0] == (percept.inputs[3] > 0))

        agent.evaluate(5, override=watch)
        assert (agent.steps, len(agent.book.rules)) == (400, 0)
        assert np.mean(followed) > 0.9


def test_remembered_views_are_those_that_minigrid_works_out():
    task = replace(TASKS["doorkey"], env="minigrid:MiniGrid-DoorKey-5x5-v0")
    quick, plain = task.make(), gym.make(task.env)
    random, doors = np.random.default_rng(0), set()
    for seed in range(6):
        seen, ended = [env.reset(seed=seed) for env in (quick, plain)], False
        while True:
            np.testing.assert_equal(*seen)
            image = seen[0][0]["image"]
            doors |= set(image[image[..., 0] == 4][:, 2])
            if ended:
                break
            action = int(random.choice(6, p=[0.15, 0.15, 0.2, 0.2, 0.05, 0.25]))
            seen = [env.step(action) for env in (quick, plain)]
            ended = any(seen[0][2:4])
    assert doors == {0, 1, 2}  # open, closed and locked


@pytest.mark.parametrize(
    "task", [t for t in TASKS.values() if t.group != "suite"], ids=lambda t: t.name
)
def test_rough_advice_beyond_the_suite_beats_wrong_advice_and_misses_the_target(task):
    def played(kind):
        with Agent(task.make, advice=[task.advice("names"), task.advice(kind)]) as agent:
            return agent.try_advice(20, seed=0).mean

    assert played("wrong") < played("rough") < task.target
