"""Five other uses of the same rough advice, on Tutelage's own default learner.

The agent is told the task's names and nothing else, so the advice reaches it only as each use
arranges. Where no rule applies, the learner acts. A knob is a share of the task's budget, so
that one value suits short tasks and long ones.
"""

import math
from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from benchmarks.advice.arms import Arm, Trial
from benchmarks.advice.cloning import clone
from benchmarks.advice.records import Run
from benchmarks.advice.rules import Rules
from benchmarks.advice.tasks import Task
from tutelage import Agent
from tutelage.arrays import Bools, Ints
from tutelage.learners.base import Percept


class Masked(gym.Wrapper[Any, Any, Any, Any]):
    """Allows only the advised actions, or only one `drawn` from them.

    A mask holds in evaluation too, and lets the learner value states by what it may do there.
    """

    def __init__(self, task: Task, drawn: bool) -> None:
        super().__init__(task.make())
        self.rules = Rules(task)
        self.drawn = drawn

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.rules.seed(seed)
        observation, _ = self.env.reset(seed=seed, options=options)
        return observation, self._info(observation)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self.env.step(action)
        return observation, reward, terminated, truncated, self._info(observation)

    def _info(self, observation: Any) -> dict[str, Any]:
        self.rules.read(observation)
        mask = self.rules.advised.astype(np.int8)
        if self.drawn and self.rules.apply:
            mask[:] = 0
            mask[self.rules.action] = 1
        return {"action_mask": mask}


class Guide:
    """Replaces the learner's training actions by the advice's, for as long as `leads` says."""

    def __init__(self, trial: Trial) -> None:
        assert trial.knob is not None
        self.rules = Rules(trial.task, seed=trial.seed)
        self.span = trial.knob * trial.task.budget
        self.random = np.random.default_rng(trial.seed)
        self.steps = 0

    def __call__(self, percept: Percept, action: Ints) -> int | None:
        self.steps += 1
        if not self.leads(percept):
            return None
        self.rules.read_inputs(percept.inputs)
        return self.rules.action if self.rules.apply else None

    @property
    def share(self) -> float:
        """Starts at 1 and halves every `span` steps."""
        return math.pow(0.5, self.steps / self.span)

    def leads(self, percept: Percept) -> bool:
        raise NotImplementedError


class Fading(Guide):
    """Follows the advice with a probability that fades, as in probabilistic policy reuse."""

    def leads(self, percept: Percept) -> bool:
        return self.random.random() < self.share


class Opening(Guide):
    """Lets the advice play each episode's opening, as in jump-start reinforcement learning.

    It plays all of the first episode, and then a fading share of the last episode's length.
    """

    began = 0
    opening = math.inf

    def leads(self, percept: Percept) -> bool:
        if percept.previous[0] < 0:
            if self.began:
                self.opening = self.share * (self.steps - self.began)
            self.began = self.steps
        return self.steps - self.began + 1 <= self.opening


def imitate(agent: Agent, task: Task, steps: int) -> None:
    """Let the advice play `steps` training steps, then fit the network to what it advised."""
    rules, state = Rules(task, seed=agent.seed), agent.learner.state
    advised: dict[int, Bools] = {}

    def demonstrate(percept: Percept, action: Ints) -> int | None:
        rules.read_inputs(percept.inputs)
        if not rules.apply:
            return None
        advised[int(state.replay.latest[0])] = rules.advised.copy()
        return rules.action

    agent.learn(steps, override=demonstrate)
    assert state.replay.written[0] <= len(state.replay.following), "Rows were overwritten."
    clone(state, advised, agent.seed)


def _cloned(trial: Trial) -> Run:
    assert trial.knob is not None
    with trial.agent() as agent:
        imitate(agent, trial.task, min(math.ceil(trial.knob * trial.task.budget), trial.limit))
        return trial.train(agent)


def _masked(drawn: bool) -> Arm:
    def arm(trial: Trial) -> Run:
        with trial.agent(env=lambda: Masked(trial.task, drawn)) as agent:
            return trial.train(agent)

    return arm


def _guided(guide: Callable[[Trial], Guide]) -> Arm:
    def arm(trial: Trial) -> Run:
        with trial.agent() as agent:
            return trial.train(agent, override=guide(trial))

    return arm


USES: dict[str, Arm] = {
    "obey": _masked(drawn=True),
    "restrict": _masked(drawn=False),
    "clone": _cloned,
    "fade": _guided(Fading),
    "opening": _guided(Opening),
}

# What tuning tries. The middle value serves until it has run.
KNOBS = {
    "clone": (0.001, 0.005, 0.025),
    "fade": (0.002, 0.01, 0.05),
    "opening": (0.002, 0.01, 0.05),
}
