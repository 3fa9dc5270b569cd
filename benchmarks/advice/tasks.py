"""The tasks that the benchmark runs, read from the `tasks.toml` of each group."""

import functools
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym

BENCHMARKS = Path(__file__).parent.parent
GROUPS = ("suite", "unseen", "extra", "continuous")


@dataclass(frozen=True)
class Task:
    name: str
    group: str
    env: str
    target: float
    budget: int
    env_args: dict[str, Any] = field(default_factory=dict, hash=False)

    def advice(self, kind: str) -> Path:
        """The file of `names`, or of `rough`, `mixed` or `wrong` advice."""
        return BENCHMARKS / self.group / self.name / f"{kind}.advice"

    def make(self) -> gym.Env[Any, Any]:
        env = gym.make(self.env, **self.env_args)
        if self.env.startswith("minigrid:"):
            _remember_views(env.unwrapped)
        return env


def read_tasks() -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    for group in GROUPS:
        table = tomllib.loads((BENCHMARKS / group / "tasks.toml").read_text(encoding="utf-8"))
        tasks |= {name: Task(name, group, **entry) for name, entry in table.items()}
    return tasks


def _remember_views(env: Any) -> None:
    """Have MiniGrid work out the view of each state once. That is most of a step's cost."""
    look = env.gen_obs
    view_of = functools.lru_cache(maxsize=512)(lambda state: look())

    def view() -> Any:
        cells = tuple(env.grid.grid)
        doors = tuple(cell.encode() for cell in cells if cell and cell.type == "door")
        seen = view_of((*env.agent_pos, env.agent_dir, env.carrying, cells, doors))
        return seen | {"image": seen["image"].copy()}

    env.gen_obs = view
