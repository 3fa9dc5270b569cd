"""What an agent is made from, which never changes during its run."""

import dataclasses
import difflib
import json
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from tutelage.agent.results import MissingCodeError
from tutelage.errors import TutelageError
from tutelage.language import AdviceError, Book, read_advice
from tutelage.learners import DEFAULT_LEARNER, LEARNERS
from tutelage.names import shipped_names
from tutelage.plans.layout import CHARACTERS
from tutelage.schema import Field, Schema
from tutelage.worlds import World, names_object
from tutelage.worlds.spaces import Description, leaves, spell

PLAN_LEARNER = "sharsha"
_DISCRETE_LEARNERS = {PLAN_LEARNER: "plans choose", "ratle": "RATLE's learner chooses"}


class PlanText(NamedTuple):
    """A plan that has been read, and what messages call it."""

    text: str
    source: str


@dataclass(frozen=True)
class Setup:
    """Plain data, as `run.json` holds it.

    Attributes:
        env: The environment as the user named it; "" if only a Python object can bring it back.
        info: The numbers that `info` held at the start.
        names: The shipped names, kept so that an upgrade cannot change the learner's inputs.
        plan: The fields of a `PlanText`, if there is a plan.
        envs: How many copies of `env` the agent makes, to step side by side.
    """

    env: str
    env_id: str | None
    env_args: dict[str, Any]
    ignore_mask: bool
    lanes: int
    seed: int
    learner: str
    settings: dict[str, Any]
    spaces: dict[str, Any]
    info: list[dict[str, Any]]
    names: str
    plan: dict[str, str] | None = None
    envs: int = 1

    @property
    def needed_env(self) -> str | None:
        """`env`, unless it is a plain Gymnasium id, which can be opened without asking."""
        return self.env if not self.env or ":" in self.env or names_object(self.env) else None

    def own_env(self) -> str:
        if self.needed_env is not None:
            raise MissingCodeError(self.needed_env)
        return self.env

    def schema(self, spaces: Schema) -> Schema:
        return dataclasses.replace(spaces, info=tuple(info_field(**field) for field in self.info))

    def first_book(self, schema: Schema) -> Book:
        return first_book(schema, self.names, self.env_id)

    def check_spaces(self, world: World) -> None:
        for side, space in self.spaces.items():
            if (other := world.spaces_description[side]) != space:
                ours, theirs = _first_difference(space, other, "obs" if side != "action" else side)
                raise TutelageError(
                    f"This environment has another {side} space than the run's. Give the "
                    f"environment and arguments that it trained on.\n  run: {ours:.300}\n"
                    f"  now: {theirs:.300}"
                )


def first_book(schema: Schema, names: str, env_id: str | None) -> Book:
    """A book of nothing but the `names` that ship for `env_id`."""
    try:
        return Book(schema).add(names, source=f"names for {env_id}", shipped=True)
    except AdviceError:  # the environment has that id, but not the usual spaces
        return Book(schema)


def _first_difference(one: Description, other: Description, root: str) -> tuple[str, str]:
    """The first parts in which two spaces differ, or else the whole of each."""
    parts = ([f"{spell(path, root)} is {leaf}" for path, leaf in leaves(s)] for s in (one, other))
    pairs = zip_longest(*parts, fillvalue="nothing more")
    return next(((a, b) for a, b in pairs if a != b), (str(one), str(other)))


def new_setup(
    env: Any,
    world: World,
    env_args: dict[str, Any],
    ignore_mask: bool,
    seed: int,
    learner: str,
    settings: Any,
    plan: PlanText | None,
    envs: int,
) -> Setup:
    if world.schema.continuous and learner in _DISCRETE_LEARNERS:
        raise TutelageError(
            f"This environment has continuous actions, and {_DISCRETE_LEARNERS[learner]} only "
            "among discrete ones. Use the default learner with advice, or wrap the environment in "
            "gymnasium.wrappers.DiscretizeAction."
        )
    name = env if isinstance(env, str) else ""
    try:
        env_args = json.loads(json.dumps(env_args))
    except (TypeError, ValueError):
        name, env_args = "", {}
    return Setup(
        name,
        world.env_id,
        env_args,
        bool(ignore_mask),
        world.lanes,
        seed,
        learner,
        json.loads(json.dumps(dataclasses.asdict(settings), default=lambda number: number.item())),
        world.spaces_description,
        info_records(world.schema.info),
        shipped_names(world.env_id, world.schema.continuous),
        plan._asdict() if plan else None,
        envs,
    )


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


def info_records(fields: Iterable[Field]) -> list[dict[str, Any]]:
    """The fields of `info` as plain data, from which `info_field` makes each again."""
    return [{k: v for k, v in vars(field).items() if k not in ("low", "high")} for field in fields]


def info_field(path: list[Any], shape: list[int], integer: bool, **rest: Any) -> Field:
    low, high = (0.0, 1.0) if integer else (-math.inf, math.inf)
    size = math.prod(shape)
    return Field(tuple(path), tuple(shape), (low,) * size, (high,) * size, integer, **rest)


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
