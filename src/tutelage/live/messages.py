"""All that the page can ask, and how it reaches the thread that owns the agent."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from tutelage.errors import TutelageError

_MOST_WAITING = 64


@dataclass(frozen=True)
class Look:
    """The frames numbered above `after`, up to `until`. Those not yet played are played now."""

    after: int
    until: int


@dataclass(frozen=True)
class Survey:
    """How training stands, and the rules too unless the page has them at this `edition`."""

    edition: int


@dataclass(frozen=True)
class Check:
    """The mistakes in `text`, or else where it would have applied in a watched episode."""

    text: str
    episode: int


@dataclass(frozen=True)
class Give:
    text: str


@dataclass(frozen=True)
class Restart:
    again: bool


@dataclass(frozen=True)
class Train:
    on: bool


@dataclass(frozen=True)
class Judge:
    on: bool


Message = Look | Survey | Check | Give | Restart | Train | Judge
KINDS: dict[str, type[Message]] = {kind.__name__.lower(): kind for kind in Message.__args__}


def read(kind: type[Message], data: Any) -> Message:
    """A message from JSON, which must have exactly its fields."""
    wanted = {field.name: field.type for field in fields(kind)}
    if not isinstance(data, dict) or {key: type(value) for key, value in data.items()} != wanted:
        raise ValueError(f"Send a JSON object with only {' and '.join(wanted)}.")
    data.get("text", "").encode()  # JSON allows half of a surrogate pair, and UTF-8 does not
    return kind(**data)


class UnavailableError(TutelageError):
    """Too many messages wait, or the agent has stopped."""


class Inbox:
    """A bounded queue. The server posts to it, and the agent's thread answers between steps."""

    def __init__(self) -> None:
        self._waiting: queue.Queue[tuple[Message, Future[bytes]]] = queue.Queue(_MOST_WAITING)

    def post(self, message: Message) -> Future[bytes]:
        reply: Future[bytes] = Future()
        try:
            self._waiting.put_nowait((message, reply))
        except queue.Full:
            raise UnavailableError("The agent is busy. Try again.") from None
        return reply

    def serve(self, answer: Callable[[Message], bytes], wait: float = 0.0) -> None:
        """Answer the messages that are here now, or else the first within `wait` seconds."""
        with suppress(queue.Empty):
            for _ in range(max(self._waiting.qsize(), 1)):
                message, reply = self._waiting.get(timeout=wait)
                if reply.set_running_or_notify_cancel():
                    try:
                        reply.set_result(answer(message))
                    except Exception as error:  # whatever the page asks, training goes on
                        reply.set_exception(error)
