"""What is measured, each in a process of its own. All times are seconds of CPU time."""

import logging
import random
import resource
from collections.abc import Callable, Iterator
from functools import partial
from logging.handlers import BufferingHandler
from time import process_time
from typing import Any

from benchmarks.speed import libraries
from benchmarks.speed.libraries import PYTHON_WORLD, WORK

_CARTPOLE_SCALES = (0.5, 0.5, 0.05, 0.5)  # about the spread of each entry of its observation


def timed(call: Callable[[], object]) -> float:
    start = process_time()
    call()
    return process_time() - start


def megabytes() -> float:
    """The most memory that this process has held so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def random_rules(count: int, scales: tuple[float, ...] = _CARTPOLE_SCALES, actions: int = 2) -> str:
    """Rules of two comparisons each. No threshold occurs twice, and a quarter apply at a time."""
    draw = random.Random(100)

    def comparison(entry: int) -> str:
        return f"obs[{entry}] {draw.choice('<>')} {draw.gauss(0, scales[entry]):.7f}"

    conditions = (map(comparison, draw.sample(range(len(scales)), 2)) for _ in range(count))
    return "".join(f"IF {a} AND {b} THEN {draw.randrange(actions)} END;\n" for a, b in conditions)


def _learn(library: str, work: str, env: str, rules: int = 0) -> libraries.Learn:
    if library == "rejax":
        return libraries.rejax(WORK[work])()
    if library == "tutelage":
        return libraries.tutelage(WORK[work], env, random_rules(rules)).learn
    return partial(getattr(libraries, library)(WORK[work]).learn, reset_num_timesteps=False)


def training(library: str, work: str, env: str, steps: int, rules: int = 0) -> Iterator[Any]:
    """PPO's time for each step of a stretch, and the memory used so far."""
    learn = _learn(library, work, env, rules)
    while True:
        yield timed(partial(learn, steps)) / steps, megabytes()


def default_training(env: str, steps: int, rules: int) -> Iterator[Any]:
    """Likewise for a new agent with the default learner, whose work per step falls as it learns."""
    while True:
        agent = libraries.tutelage(WORK["A"], env, random_rules(rules), learner=None)
        yield timed(partial(agent.learn, steps)) / steps, megabytes()


def predicting(library: str, calls: int) -> Iterator[float]:
    """The time of `predict` on one observation."""
    import numpy as np

    if library == "tutelage":
        model = libraries.tutelage(WORK["A"], PYTHON_WORLD, learner=None)
    else:
        model = libraries.stable_baselines3(WORK["A"])
    observations = list(np.random.default_rng(100).normal(0, 0.1, (calls, 4)).astype(np.float32))
    while True:
        yield timed(lambda: [model.predict(o, deterministic=True) for o in observations]) / calls


def starting(library: str, env: str = PYTHON_WORLD, learner: str | None = None) -> Iterator[Any]:
    """The time from the process's start to its first step, and whether it spoke of compiling."""
    logging.getLogger("tutelage").addHandler(notices := BufferingHandler(100))
    if library == "tutelage":
        libraries.tutelage(WORK["A"], env, learner=learner).learn(1)
    else:
        libraries.stable_baselines3(WORK["A"]).learn(1, callback=lambda *_: False)
    yield process_time(), any("Compiling" in notice.getMessage() for notice in notices.buffer)


def compiling_rejax() -> Iterator[float]:
    yield timed(libraries.rejax(WORK["A"]))


def reaching(name: str, seed: int) -> Iterator[Any]:
    """The time from the process's start to a task's target with rough advice, if it gets there."""
    from benchmarks.advice.tasks import read_tasks
    from tutelage import Agent

    task = read_tasks()[name]
    advice = [task.advice("names"), task.advice("rough")]
    agent = Agent(task.make, seed=seed, advice=advice, ignore_mask=True)
    outcome = agent.learn(task.budget, target=task.target, eval_schedule="suite")
    yield process_time(), outcome.reached


def repeating_baseline(name: str, seed: int, limit: int) -> Iterator[float]:
    """The time that one of Stable-Baselines3's recorded PPO runs takes now."""
    from benchmarks.advice import sb3, zoo
    from benchmarks.advice.tasks import read_tasks

    train = partial(sb3.train, read_tasks()[name], zoo.ZOO[name][0])
    train(500, seed)  # loads what PyTorch loads late
    yield train(limit, seed).cpu_seconds


def peak() -> Iterator[float]:
    from benchmarks.speed.peak import peak

    yield peak()
