"""The seam between a learner and everything else.

A learner is a Python object that owns a named tuple of arrays, its `state`, and three kernels over
that state. Compiled loops call `choose`, `observe` and `score`, which resolve by the state's type,
so one loop serves every learner.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from tutelage.arrays import Arrays, Bools, Doubles, Ints
from tutelage.circuit.layout import Reading
from tutelage.linking import route
from tutelage.schema import Schema

if TYPE_CHECKING:
    from tutelage.circuit.wiring import Wiring


class Percept(NamedTuple):
    """One state, as a learner meets it."""

    inputs: Doubles  # the flat observation, then what advice reads from `info` and functions
    reading: Reading
    allowed: Bools  # per slot, after masks and NEVER; every component keeps at least one
    previous: Ints  # per component, the slot taken last step, or -1 as an episode starts


class Learner(Protocol):
    """What the agent needs of a learner."""

    Settings: ClassVar[type[Any]]  # a frozen dataclass with defaults, which checks its values
    scores: ClassVar[Literal["probabilities", "values"]]  # what `score` writes
    state: Any
    memory_size: int  # how many numbers `score` carries between steps; zeros start an episode

    def __init__(self, schema: Schema, wiring: "Wiring", settings: Any, seed: int, lanes: int):
        """An untrained learner for `lanes` episodes that run side by side."""

    def advise(self, wiring: "Wiring") -> None:
        """Take on changed advice, keeping what was learned. This replaces `state`."""

    def abandon(self, lane: int) -> None:
        """Drop the episode under way in `lane`, whose next state will never be seen."""

    def arrays(self) -> Arrays:
        """All that a learner built with the same arguments needs to go on bit for bit."""

    def restore(self, arrays: Arrays) -> None:
        """Become the learner that `arrays` came from; raise ValueError if they do not fit."""


def choose(state: Any, lane: int, percept: Percept, action: Ints) -> None:
    """Take note of a training state, perhaps learn, and write one allowed slot per component."""
    _KERNELS[type(state)].choose(state, lane, percept, action)


def observe(
    state: Any, lane: int, action: Ints, reward: float, ending: int, percept: Percept
) -> None:
    """Take note of the action that was executed after `choose`, and of what came of it.

    `percept` holds the episode's last state if `ending` is `TRUNCATED`, and is stale otherwise.
    Its bonuses are always this step's, for the learner to add to the environment's `reward`.
    """
    _KERNELS[type(state)].observe(state, lane, action, reward, ending, percept)


def score(state: Any, percept: Percept, memory: Doubles, scores: Doubles) -> None:
    """Rate every slot, learning nothing. The best action is each component's best allowed slot."""
    _KERNELS[type(state)].score(state, percept, memory, scores)


class Kernels(NamedTuple):
    choose: Callable[..., None]
    observe: Callable[..., None]
    score: Callable[..., None]


_KERNELS: dict[type, Kernels] = {}


def register(state_type: type, kernels: Kernels) -> None:
    """Name the kernels (plain `jit.kernel`s) that serve states of `state_type`."""
    _KERNELS[state_type] = kernels


route(choose, lambda state, *_: _KERNELS[state.instance_class].choose)
route(observe, lambda state, *_: _KERNELS[state.instance_class].observe)
route(score, lambda state, *_: _KERNELS[state.instance_class].score)
