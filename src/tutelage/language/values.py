"""What a name or an expression can stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tutelage.arrays import Ints
from tutelage.language.nodes import Node, apply
from tutelage.schema import Key, spell


@dataclass(frozen=True, eq=False)
class Array:
    """Numbers in any shape, made only when read, so that one pixel of an image costs one node.

    Attributes:
        places: What to ask `entry` for. The first axes are those that `picks` choose along.
        picks: The computed indices applied so far.
    """

    places: Ints
    entry: Callable[[int], Node]
    picks: tuple[Node, ...] = ()

    @classmethod
    def of(cls, entries: list[Node], shape: tuple[int, ...]) -> "Array":
        return cls(np.arange(len(entries)).reshape(shape), entries.__getitem__)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.places.shape[len(self.picks) :]

    def entries(self) -> list[Node]:
        """Every number, in C order."""
        nodes = [self.entry(place) for place in self.places.T.ravel().tolist()]
        for pick, size in zip(self.picks, self.places.shape, strict=False):
            nodes = [apply("pick", pick, *nodes[i : i + size]) for i in range(0, len(nodes), size)]
        order = np.arange(len(nodes)).reshape(self.shape[::-1]).T.ravel()
        return [nodes[i] for i in order.tolist()]

    def __eq__(self, other: object) -> bool:
        same_shape = isinstance(other, Array) and self.shape == other.shape
        return same_shape and isinstance(other, Array) and self.entries() == other.entries()


@dataclass(frozen=True)
class Branch:
    """A dictionary or tuple within `obs` or `info`, or a key of `info` that is not there yet."""

    root: str
    path: tuple[Key, ...] = ()

    def __str__(self) -> str:
        return spell(self.path, self.root)


Value = Node | Array | Branch


class Setting(NamedTuple):
    """One action component's value, in the environment's own numbers."""

    component: int | None  # None for a value that is yet to be given to a component
    value: Node


@dataclass(frozen=True)
class Choice:
    """An action: any one of the `alternatives`, each of which sets one component or more."""

    alternatives: tuple[tuple[Setting, ...], ...]

    @classmethod
    def of(cls, component: int | None, value: Node) -> "Choice":
        return cls(((Setting(component, value),),))

    @property
    def settings(self) -> list[Setting]:
        return list(dict.fromkeys(s for settings in self.alternatives for s in settings))


@dataclass(frozen=True)
class Part:
    """One component of the action."""

    component: int


@dataclass(frozen=True)
class Ramps:
    """A fuzzy set: for each of its sides, where it is clearly false and where clearly true."""

    sides: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Family:
    """Directions, in order around the circle."""

    directions: tuple[str, ...]


@dataclass(frozen=True)
class Facts:
    """Rows of numbers for plans to match. Each exists while its entry of `present` holds."""

    rows: tuple[tuple[Node, ...], ...]
    present: tuple[Node, ...]


Meaning = Value | Choice | Part | Ramps | Family | Facts
