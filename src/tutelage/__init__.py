"""Tell a reinforcement-learning agent what you know, at any time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import tutelage.worlds  # noqa: F401  (registers the built-in worlds with Gymnasium)
from tutelage.errors import TutelageError

if TYPE_CHECKING:
    from tutelage.agent.agent import Agent, load
    from tutelage.agent.naming import let
    from tutelage.agent.reporting.report import Report
    from tutelage.agent.results import (
        Explanation,
        Interrupted,
        MissingCodeError,
        Outcome,
        Progress,
        Score,
    )

__version__ = "0.1.0"
__all__ = [
    "Agent",
    "Explanation",
    "Interrupted",
    "MissingCodeError",
    "Outcome",
    "Progress",
    "Report",
    "Score",
    "TutelageError",
    "let",
    "load",
]
_HOMES = {"Agent": "agent", "load": "agent", "let": "naming", "Report": "reporting.report"}


def __getattr__(name: str) -> Any:
    """Import on first use, because the agent loads Numba and `tutelage --help` should not."""
    if name not in __all__:
        raise AttributeError(f"module 'tutelage' has no attribute {name!r}")
    module = _HOMES.get(name, "results")
    return getattr(import_module(f"tutelage.agent.{module}"), name)


def __dir__() -> list[str]:
    return __all__
