"""The latest watched moments, which every open page shares."""

import json
import time
from collections import deque
from typing import NamedTuple

from tutelage.agent.agent import Agent
from tutelage.agent.watching.sights import Sight
from tutelage.agent.watching.spectator import Spectator
from tutelage.live.frames import frame

MOST_FRAMES = 2500
MOST_BYTES = 48_000_000
_LARGEST_REPLY = 2_000_000  # bytes, and a frame more
# Of the time while training runs, the share that playing and drawing may take.
_SHARE = 0.07
_LONGEST_TURN = 0.05  # seconds


class Shot(NamedTuple):
    number: int
    episode: int
    sight: Sight | None
    json: bytes
    size: int


class Reel:
    """Plays only as far as a page asks, so one that is closed, hidden or paused costs nothing.

    Attributes:
        last: The number of the newest frame. They count from 1.
    """

    def __init__(self, agent: Agent, spectator: Spectator):
        self._agent, self._spectator = agent, spectator
        self._shots: deque[Shot] = deque()
        self._size = 0
        self._credit, self._credited = 0.0, time.monotonic()
        self.last = 0

    def play(self, until: int, share: float = _SHARE) -> bool:
        """Play towards frame `until`. Return False if its share of the time ran out first."""
        now = time.monotonic()
        self._credit = min(self._credit + share * (now - self._credited), _LONGEST_TURN)
        self._credited = now
        while self.last < until:
            if self._credit <= 0:
                return False
            began = time.monotonic()
            played = self.add()
            self._credit -= time.monotonic() - began
            if not played:
                break
        return True

    def add(self) -> bool:
        """Play one step, if there is one to be had."""
        if (moment := self._spectator.step()) is None:
            return False
        self.last += 1
        data = frame(moment, self._agent.book)
        data |= {"number": self.last, "edition": len(self._agent.history)}
        text = json.dumps(data, separators=(",", ":")).encode()
        size = len(text) + (moment.sight.size if moment.sight else 0)
        self._shots.append(Shot(self.last, moment.episode, moment.sight, text, size))
        self._size += size
        while len(self._shots) > MOST_FRAMES or (self._size > MOST_BYTES and len(self._shots) > 1):
            self._size -= self._shots.popleft().size
        return True

    def next_choice(self) -> int:
        """The number of the first frame in which the agent, as it is now, will choose."""
        if self.add() and (self._shots[-1].sight or self.add()):
            return self.last
        return self.last + 1

    @property
    def start(self) -> int:
        """Where a page that has just opened should start: in the last whole episode."""
        latest = self._shots[-1].episode if self._shots else 0
        return next((shot.number for shot in self._shots if shot.episode >= latest - 1), 1)

    def json(self, after: int, until: int) -> bytes:
        """An array of the frames that are still kept, or of the first few if they are large."""
        skipped = len(self._shots) - self.last
        texts, size = [], 0
        for index in range(max(after + skipped, 0), min(until, self.last) + skipped):
            if size < _LARGEST_REPLY:
                texts.append(self._shots[index].json)
                size += len(texts[-1])
        return b"[%s]" % b",".join(texts)

    def sights(self, episode: int) -> dict[int, Sight]:
        """What is kept of an episode, by frame."""
        return {s.number: s.sight for s in self._shots if s.episode == episode and s.sight}
