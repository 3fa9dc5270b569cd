"""A task's advice, read outside any agent, for the arms that use it in their own way."""

import functools
from typing import Any

from benchmarks.advice.tasks import Task
from tutelage.agent.counsel import Counsel
from tutelage.agent.player import Player
from tutelage.arrays import Bools, Doubles
from tutelage.draws import new_stream
from tutelage.language import Book, read_advice
from tutelage.stepping.seat import FINE, obey
from tutelage.worlds import Codec, open_world


class Rules:
    """The rules as `try` plays them, one state at a time: for advice without memory.

    Attributes:
        advised: Per action, whether `try` might take it in the state last read.
        action: The one that it drew.
        features: The LET values there that are not merely entries of the observation.
    """

    def __init__(self, task: Task, kind: str = "rough", seed: int = 0) -> None:
        self._player = Player(*_compiled(task, kind))
        self.seed(seed)
        seat = self._player.handle.value
        self.advised: Bools = seat.candidates
        self.features: Doubles = seat.percept.reading.features

    def seed(self, seed: int) -> None:
        self._player.stream[:] = new_stream(seed)

    @property
    def action(self) -> int:
        return int(self._player.action[0])

    @property
    def apply(self) -> bool:
        return not self.advised.all()

    def read(self, observation: Any) -> None:
        """Read one of the environment's own observations."""
        self._player.codec.flatten(observation, self._player.observation)
        self._draw()

    def read_inputs(self, inputs: Doubles) -> None:
        """Read a learner's inputs, which start with the flat observation."""
        self._player.observation[:] = inputs[: len(self._player.observation)]
        self._draw()

    def _draw(self) -> None:
        if (fault := obey(self._player.handle)) != FINE:
            self._player.refuse(fault)


@functools.cache
def _compiled(task: Task, kind: str) -> tuple[Codec, Counsel]:
    world = open_world(task.make, ignore_mask=True)
    book = Book(world.schema)
    world.close()
    for path in (task.advice("names"), task.advice(kind)):
        book = book.add(read_advice(path), source=path.name)
    return world.codec, Counsel(book)
