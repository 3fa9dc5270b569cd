"""Tutelage's own arms. Each goes through the public Agent, with default settings."""

import math
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import tutelage
from benchmarks.advice.records import Run
from benchmarks.advice.rules import Rules
from benchmarks.advice.tasks import Task
from tutelage import Agent, Score


@dataclass(frozen=True)
class Trial:
    """One run that is yet to be made.

    Attributes:
        limit: The step at which to give up.
        agents: Where the agents that later arms go on from are kept.
        unadvised: The steps that this seed took without advice, for the arms that depend on it.
    """

    task: Task
    arm: str
    seed: int
    limit: int
    agents: Path
    unadvised: int = 0
    knob: float | None = None
    started: float = field(default_factory=time.process_time)

    def agent(self, *advice: Any, env: Any = None, learner: str | None = None) -> Agent:
        """A new agent that knows the task's names. Masks count only in an `env` of the arm's."""
        return Agent(
            env or self.task.make,
            seed=self.seed,
            advice=[self.task.advice("names"), *advice],
            learner=learner,
            ignore_mask=env is None,
        )

    def kept(self, arm: str) -> Path:
        return self.agents / f"{self.task.name}-{arm}-{self.seed}"

    def load(self, arm: str) -> Agent:
        """This seed's agent as another arm left it."""
        return tutelage.load(self.kept(arm), env=self.task.make)

    def train(self, agent: Agent, start: int = 0, **options: Any) -> Run:
        """Train to the target on the suite's schedule."""
        outcome = agent.learn(
            self.limit - agent.steps, target=self.task.target, eval_schedule="suite", **options
        )
        return self.record(agent, bool(outcome.reached), agent.evaluations, agent.eval_steps, start)

    def record(
        self,
        agent: Agent,
        reached: bool,
        evaluations: list[tuple[int, float]],
        eval_steps: int,
        start: int = 0,
    ) -> Run:
        returns = agent.episodes["return"][agent.episodes["step"] > start]
        return Run(
            task=self.task.name,
            arm=self.arm,
            seed=self.seed,
            steps=agent.steps,
            reached=reached,
            limit=self.limit,
            eval_steps=eval_steps,
            training_return=float(returns.mean()) if len(returns) else None,
            cpu_seconds=time.process_time() - self.started,
            start=start,
            evaluations=list(evaluations),
            knob=self.knob,
        )


def from_the_start(trial: Trial, *kinds: str, learner: str | None = None) -> Run:
    with trial.agent(*map(trial.task.advice, kinds), learner=learner) as agent:
        run = trial.train(agent)
        if trial.task.group == "suite" and trial.arm in ("none", "rough"):
            shutil.rmtree(trial.kept(trial.arm), ignore_errors=True)  # of an interrupted trial
            agent.save(trial.kept(trial.arm))
        return run


def as_function(trial: Trial) -> Run:
    """The rough advice as a black box, which draws among the advised actions as `try` does."""
    rules = Rules(trial.task, seed=trial.seed)

    def rough(observation: Any) -> int | None:
        rules.read(observation)
        return rules.action if rules.apply else None

    with trial.agent(rough) as agent:
        return trial.train(agent)


def late(trial: Trial) -> Run:
    """Rough advice, given after a quarter of the steps that this seed took without any."""
    with trial.agent() as agent:
        agent.learn(trial.unadvised // 4)
        agent.advise(trial.task.advice("rough"))
        return trial.train(agent, start=agent.steps)


def ceiling(trial: Trial, arm: str) -> Run:
    """The return of `arm` after twice the steps that this seed took without advice."""
    steps = 2 * trial.unadvised
    agent = trial.load(arm)
    if agent.steps > steps:
        agent.close()
        agent = trial.agent(trial.task.advice(arm))
    with agent:
        if agent.steps < steps:
            agent.learn(steps - agent.steps)
        score = agent.evaluate(100, seed=trial.seed)
        reached = score.mean >= trial.task.target
        return trial.record(agent, reached, [(steps, score.mean)], score.steps)


def recovery(trial: Trial) -> Run:
    """Wrong advice, given at the target, and the steps until the agent is back there.

    The first evaluation shows the damage. Checks then follow the suite's rule, with steps counted
    from the advice: from about a thirtieth of the steps first needed, through a quarter, to all.
    """
    task, start = trial.task, trial.unadvised
    with trial.load("none") as agent:
        agent.advise(task.advice("wrong"))
        scores: list[Score] = []

        def play(episodes: int) -> float:
            scores.append(agent.evaluate(episodes, seed=1000 * trial.seed + len(scores)))
            return scores[-1].mean

        evaluations = [(start, play(20))]
        for share in (*(1.25**power / 4 for power in range(-9, 6)), 1):
            agent.learn(start + math.floor(share * start) - agent.steps)
            evaluations.append((agent.steps, play(20)))
            if reached := evaluations[-1][1] >= task.target and play(100) >= task.target:
                break
        eval_steps = sum(score.steps for score in scores)
        return trial.record(agent, reached, evaluations, eval_steps, start)


Arm = Callable[[Trial], Run]

FROM_THE_START: dict[str, Arm] = {
    "none": from_the_start,
    "rough": lambda trial: from_the_start(trial, "rough"),
    "wrong": lambda trial: from_the_start(trial, "wrong"),
    "mixed": lambda trial: from_the_start(trial, "mixed"),
    "function": as_function,
}
LATER: dict[str, Arm] = {
    "late": late,
    "recovery": recovery,
    "ceiling-none": partial(ceiling, arm="none"),
    "ceiling-rough": partial(ceiling, arm="rough"),
}
PPO: dict[str, Arm] = {
    "ppo-none": partial(from_the_start, learner="ppo"),
    "ppo-rough": lambda trial: from_the_start(trial, "rough", learner="ppo"),
}
