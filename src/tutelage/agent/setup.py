"""What an agent is made from, which never changes during its run."""

import dataclasses
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from tutelage.agent.arguments import (
    PLAN_LEARNER,
    PlanText,
)
from tutelage.agent.results import MissingCodeError
from tutelage.errors import TutelageError
from tutelage.language import AdviceError, Book
from tutelage.names import shipped_names
from tutelage.schema import Field, Schema, spell
from tutelage.worlds import World, names_object
from tutelage.worlds.spaces import Description, leaves

_DISCRETE_LEARNERS = {PLAN_LEARNER: "plans choose", "ratle": "RATLE's learner chooses"}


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


def info_records(fields: Iterable[Field]) -> list[dict[str, Any]]:
    """The fields of `info` as plain data, from which `info_field` makes each again."""
    return [{k: v for k, v in vars(field).items() if k not in ("low", "high")} for field in fields]


def info_field(path: list[Any], shape: list[int], integer: bool, **rest: Any) -> Field:
    low, high = (0.0, 1.0) if integer else (-math.inf, math.inf)
    size = math.prod(shape)
    return Field(tuple(path), tuple(shape), (low,) * size, (high,) * size, integer, **rest)
