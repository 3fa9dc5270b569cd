"""The benchmark of advice inside Stable-Baselines3."""

from dataclasses import replace

import pytest

from benchmarks import sb3_advice
from benchmarks.advice import sb3
from benchmarks.advice.records import Run, Runs, read_file
from benchmarks.advice.rules import Rules
from benchmarks.advice.tasks import read_tasks

TASKS = read_tasks()


@pytest.mark.parametrize("name", ["acrobot", "taxi", "doorkey"])
def test_the_restated_advice_says_what_the_suites_does(name):
    task, seen = TASKS[name], set()
    tuned = replace(sb3_advice.tuned_for(task), envs=1, normalize=False)
    model = sb3.build(task, tuned, 1000, 0, sb3_advice.advice_for(task, "rough"))
    env, plain, rules = sb3.make_env(task), task.make(), Rules(task)
    inputs, observation = env.reset(seed=0)[0], plain.reset(seed=0)[0]
    for _ in range(100):
        rules.read(observation)
        assert rules.advised[model.predict(inputs, deterministic=True)[0]]
        seen.add(tuple(rules.advised))
        inputs, observation = env.step(rules.action)[0], plain.step(rules.action)[0]
    assert len(seen) > 1


def test_a_finished_run_is_kept_and_not_made_again(tmp_path, capsys):
    task = replace(TASKS["cartpole"], target=5, env_args={"max_episode_steps": 10})
    for _ in range(2):
        sb3_advice.run([task], ["rough"], range(1), 600, tmp_path / "runs.jsonl")
    assert capsys.readouterr().out.count("Run(") == 1
    assert [run.reached for run in read_file(tmp_path / "runs.jsonl")] == [True]


def test_runs_that_were_cut_give_a_bound_or_no_ratio(capsys):
    def run(task, arm, steps, reached):
        return Run(task, sb3_advice.ARMS[arm], 100, steps, reached, steps, 0, 0.0, 0.0)

    runs = [run("cartpole", "none", 9000, False), run("cartpole", "rough", 3000, True)]
    runs += [run("acrobot", "none", 9000, True), run("acrobot", "rough", 3000, False)]
    sb3_advice.report([TASKS["cartpole"], TASKS["acrobot"]], Runs(runs))
    _, _, cartpole, acrobot, overall = capsys.readouterr().out.splitlines()
    assert cartpole.startswith("| cartpole | ≥ 9,000 (0/1) | 3,000 (1/1) |  | ≥ 3.00")
    assert acrobot == "| acrobot | 9,000 (1/1) | ≥ 3,000 (0/1) |  |  |"
    assert overall.startswith("| Geometric mean over 1 | | | | ≥ 3.00")
