"""What the agent hands back. Importing this loads no numerical library."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tutelage.errors import TutelageError


@dataclass(frozen=True)
class Score:
    """The mean return of some episodes, and its standard error (zero for a single episode).

    Attributes:
        cut: How many of the episodes had not ended after `max_steps` steps.
        steps: The environment steps that they took together.
    """

    mean: float
    stderr: float
    episodes: int
    cut: int
    max_steps: int
    steps: int


def mean_and_stderr(returns: Sequence[float]) -> tuple[float, float]:
    spread = statistics.stdev(returns) if len(returns) > 1 else 0.0
    return statistics.fmean(returns), spread / math.sqrt(len(returns))


@dataclass(frozen=True)
class Progress:
    """Where training stands. Counts cover the whole run; `seconds` covers this call of `learn`.

    Attributes:
        recent_return: The mean over the latest training episodes, once one has ended.
        score: This call's latest evaluation against its target.
    """

    steps: int
    eval_steps: int
    episodes: int
    recent_return: float | None
    seconds: float
    score: Score | None


@dataclass(frozen=True)
class Outcome:
    """How a call of `learn` ended. `reached` is None if it had no target."""

    steps: int
    eval_steps: int
    reached: bool | None
    interrupted: bool
    score: Score | None


@dataclass(frozen=True)
class Entry:
    """One level of a plan's stack: a plan, or the action at its end.

    Attributes:
        value: Its estimate of the discounted return; None if it has never been chosen.
        bound: The variables that it adds to those above it.
        options: The name and value of each plan or action that it could lead to here.
    """

    name: str
    value: float | None
    bound: dict[str, float]
    options: tuple[tuple[str, float | None], ...]

    def __str__(self) -> str:
        def rated(name: str, value: float | None) -> str:
            return f"{name}: {'untried' if value is None else format(value, '.4g')}"

        parts = [rated(self.name, self.value)]
        if self.bound:
            parts.append("with " + ", ".join(f"{k} = {v:.4g}" for k, v in self.bound.items()))
        if len(self.options) > 1:
            parts.append("choosing from " + ", ".join(rated(*option) for option in self.options))
        return "; ".join(parts)


@dataclass(frozen=True)
class Explanation:
    """Why the agent acts as it does in one state.

    Attributes:
        action: What `predict` would return.
        kind: Whether `scores` holds "probabilities" or "values".
        scores: By name, for each action that is allowed.
        forbidden: The actions that a mask or a NEVER rule takes away.
        rules: For each rule that applies as written, what it says here.
        stack: Of a plan, the calls that lead to the action. `scores` then holds only the actions
            that the plan offers and has tried.
    """

    action: Any
    kind: str
    scores: dict[str, float]
    forbidden: tuple[str, ...]
    rules: dict[str, tuple[str, ...]]
    stack: tuple[Entry, ...] = ()

    def __str__(self) -> str:
        lines = [f"action: {self.action}", f"{self.kind}:"]
        lines += [f"  {name}: {score:.5g}" for name, score in self.scores.items()]
        lines += [f"  {name}: forbidden" for name in self.forbidden]
        lines += ["stack:", *(f"  {entry}" for entry in self.stack)] if self.stack else []
        lines += ["rules that apply:" if self.rules else "no rule applies"]
        lines += [f"  {rule}: {', '.join(says)}" for rule, says in self.rules.items()]
        return "\n".join(lines)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped `learn` between two steps. The run, if any, has been saved."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome


class StateError(TutelageError):
    """The agent cannot act in a state: a number is not finite, or every action is forbidden."""


class MissingCodeError(TutelageError):
    """A run needs the user's code, which opening it never imports.

    Attributes:
        env: The environment as the run names it, "" if that was a Python object, or None if it
            is not needed.
        functions: Where each missing advice function came from.
    """

    def __init__(self, env: str | None, functions: tuple[str, ...] = ()) -> None:
        super().__init__(env, functions)
        self.env = env
        self.functions = functions

    def __str__(self) -> str:
        needs, arguments = [], ["path"]
        if self.env is not None:
            needs.append(f"its environment {self.env}".strip())
            arguments.append(f"env={self.env!r}" if self.env else "env=...")
        if self.functions:
            needs.append(f"the advice in {', '.join(self.functions)}")
            names = (source.rpartition(":")[2] for source in self.functions)
            arguments.append(f"functions=[{', '.join(names)}]")
        return (
            f"This run needs {' and '.join(needs)}, and opening a run never runs code that it "
            f"names. Pass it yourself: tutelage.load({', '.join(arguments)})"
        )


def plain(numbers: Iterable[float], digits: int) -> str:
    """A format with that many significant digits, or whole numbers where they would not do."""
    large = any(abs(number) >= 10**digits - 0.5 for number in numbers)
    return ",.0f" if large else f".{digits}g"
