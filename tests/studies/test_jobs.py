import os

import pytest

from tutelage.studies.jobs import run_jobs


def test_an_interrupted_study_runs_only_what_is_missing(tmp_path):
    calls = []

    def square(seed):
        calls.append(seed)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return seed**2

    jobs = [{"seed": seed} for seed in range(4)]
    with pytest.raises(KeyboardInterrupt):
        run_jobs(square, jobs, tmp_path, workers=1)
    seen = []
    results = run_jobs(square, jobs, tmp_path, workers=1, progress=lambda *n: seen.append(n))
    assert results == [0, 1, 4, 9]
    assert calls == [0, 1, 2, 2, 3]
    assert seen == [(2, 4), (3, 4), (4, 4)]


def test_results_are_keyed_by_the_whole_job_whatever_its_order(tmp_path):
    calls = []

    def echo(seed, advice):
        calls.append(advice)
        return advice

    jobs = [{"seed": 0, "advice": "a"}, {"advice": "a", "seed": 0}, {"seed": 0, "advice": "b"}]
    assert run_jobs(echo, jobs, tmp_path, workers=1) == ["a", "a", "b"]
    assert calls == ["a", "b"]


def test_workers_are_other_processes_and_start_after_warming(tmp_path):
    flag = tmp_path / "warm"

    def look(seed):
        return [seed, flag.exists(), os.getpid()]

    jobs = [{"seed": seed} for seed in range(4)]
    results = run_jobs(look, jobs, tmp_path / "results", workers=2, warm=flag.touch)
    assert [result[:2] for result in results] == [[seed, True] for seed in range(4)]
    assert os.getpid() not in {result[2] for result in results}
