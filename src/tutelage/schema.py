"""What an environment offers, as plain data: the one thing that advice and worlds both know."""

import math
from dataclasses import dataclass
from itertools import accumulate

Key = str | int

# How a step ended.
RUNNING, TRUNCATED, TERMINATED = range(3)


@dataclass(frozen=True)
class Field:
    """One array of numbers within an observation or an `info` dictionary.

    Attributes:
        path: The keys that lead to it through dictionaries and tuples; empty for a bare array.
        shape: Empty for a single number.
        low, high: Each entry's bounds in C order, infinite where unknown.
        integer: Whether entries are always whole numbers.
        categorical: Whether they are labels (Discrete and MultiDiscrete) and not amounts.
        single: Whether they are float32, so that the environment's 0.1 is not quite 0.1.
    """

    path: tuple[Key, ...]
    shape: tuple[int, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    integer: bool = False
    categorical: bool = False
    single: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Interval:
    """The real numbers from `low` to `high`, which are `single` if they must be float32."""

    low: float
    high: float
    single: bool = False

    def clip(self, amount: float) -> float:
        return min(max(amount, self.low), self.high)


@dataclass(frozen=True)
class Component:
    """One choice within an action: a whole number from `start` to `start + size - 1`.

    A *continuous* component is any *amount* in its `interval` instead. Its slots are evenly spaced
    *levels*, from one end to the other, and each stands for the amounts that are nearest to it.
    """

    size: int
    start: int = 0
    interval: Interval | None = None

    def __str__(self) -> str:
        if self.interval:
            return f"a number from {self.interval.low:g} to {self.interval.high:g}"
        return f"a whole number from {self.start} to {self.start + self.size - 1}"

    @property
    def spacing(self) -> float:
        """The distance between neighbouring levels, or 1 if there is only one."""
        if self.interval is None or self.size == 1:
            return 1.0
        return (self.interval.high - self.interval.low) / (self.size - 1)

    def level(self, index: int) -> float:
        """The value of the component's slot `index`, in the environment's own numbers."""
        return self.interval.low + index * self.spacing if self.interval else self.start + index

    @property
    def silence(self) -> float:
        """What stands for no opinion, where a function's slot or amount would be."""
        return -1e30 if self.interval else -1.0


@dataclass(frozen=True)
class Schema:
    """An environment's observations and actions, flattened.

    A flat observation is every field's entries end to end, as the environment's own numbers.
    A *slot* is one value of one action component; slots too are numbered end to end.

    Attributes:
        compound: Whether an action is an array of components and not a single number.
        info: The numbers seen in `info` so far. An environment may add more on later steps.
    """

    fields: tuple[Field, ...]
    components: tuple[Component, ...]
    compound: bool = False
    info: tuple[Field, ...] = ()

    @property
    def observation_size(self) -> int:
        return sum(field.size for field in self.fields)

    @property
    def continuous(self) -> bool:
        """Whether any component is."""
        return any(component.interval for component in self.components)

    @property
    def first_slots(self) -> tuple[int, ...]:
        """Each component's first slot, then the number of slots."""
        return tuple(accumulate((component.size for component in self.components), initial=0))


def spell(path: tuple[Key, ...], root: str = "obs") -> str:
    """A place within an observation, as advice writes it."""
    return root + "".join(f'["{key}"]' if isinstance(key, str) else f"[{key}]" for key in path)
