"""Reading and checking the arguments of the agent's methods."""

import dataclasses
import difflib
import numbers
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tutelage.errors import TutelageError
from tutelage.language import read_advice
from tutelage.learners import DEFAULT_LEARNER, LEARNERS
from tutelage.plans.layout import CHARACTERS

PLAN_LEARNER = "sharsha"


class PlanText(NamedTuple):
    """A plan that has been read, and what messages call it."""

    text: str
    source: str


def read_plan(plan: str | os.PathLike[str] | PlanText) -> PlanText:
    if isinstance(plan, PlanText):
        return plan
    if isinstance(plan, os.PathLike):
        return PlanText(read_advice(Path(plan), CHARACTERS), os.fspath(plan))
    if not isinstance(plan, str):
        raise TutelageError(f"A plan is text or a Path, not {plan!r:.80}.")
    if plan.endswith(".plan") and "(" not in plan:
        raise TutelageError(f"A string is the plan itself. For a file, pass Path({plan!r}).")
    return PlanText(plan, "plan")


def learner_settings(
    learner: str | None, values: Mapping[str, Any], planned: bool = False
) -> tuple[str, Any]:
    """A learner's name and its checked settings."""
    if learner and planned != (learner == PLAN_LEARNER):
        raise TutelageError(
            f"Plans are learned by {PLAN_LEARNER}, which learns nothing else. Give a plan and no "
            "learner, or another learner and no plan."
        )
    kind: type[Any]
    if planned:
        from tutelage.learners.sharsha.settings import Settings

        name, kind = PLAN_LEARNER, Settings
    else:
        name = one_of(learner or DEFAULT_LEARNER, LEARNERS, "learner")
        kind = LEARNERS[name].Settings
    for key in values:
        one_of(key, [field.name for field in dataclasses.fields(kind)], f"setting of {name}")
    given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}
    return name, kind(**given)


def one_of(name: str, known: Iterable[str], what: str) -> str:
    if name in known:
        return name
    guess = "".join(f" Did you mean `{n}`?" for n in difflib.get_close_matches(name, known, n=1))
    raise TutelageError(f"`{name}` is not a {what}.{guess} Choose from: {', '.join(known)}.")


def whole(value: Any, name: str, least: int) -> int:
    """`value` as an int. Floats such as 1e5 are welcome."""
    if not (isinstance(value, numbers.Real) and float(value).is_integer() and not value < least):
        raise TutelageError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)  # type: ignore[call-overload,no-any-return]
