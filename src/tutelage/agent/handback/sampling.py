"""Episodes played by the agent or by rules, and what the agent makes of their states."""

import random
from collections.abc import Sequence

import numpy as np

from tutelage.agent.counsel import Counsel, Probed
from tutelage.agent.engine import Engine
from tutelage.agent.player import Player
from tutelage.agent.playing import Arena
from tutelage.agent.shadows import Shadows
from tutelage.arrays import Doubles
from tutelage.draws import Stream
from tutelage.handles import Handle
from tutelage.language.nodes import Node
from tutelage.stepping.seat import Seat, exploit, obey, wander

_MOST_RECORDS = 2000  # from one arena
_MOST_NUMBERS = 2_000_000


class Sampler:
    """Sets up arenas. Among `rules` no function advises; None stands for the agent."""

    def __init__(self, engine: Engine, nodes: Sequence[Node], max_steps: int | None):
        self._engine, self._max_steps = engine, max_steps
        self._probed = Probed(engine.counsel.book, probes=tuple(nodes))
        self._registers = np.array([self._probed.wiring.sensors[node] for node in nodes], np.int64)
        self._samples: list[_Sample] = []

    def arena(self, rules: Counsel | None, seeds: Stream) -> Arena:
        arena = self._engine.arena(seeds, self._max_steps, learner=rules is None)
        if rules:
            for player in arena.players:
                player.rewire(rules)
        return arena

    def as_written(self, seeds: Stream) -> Arena:
        """The user's own advice alone, functions and all."""
        return self._engine.arena(seeds, self._max_steps, learner=False)

    def recording(self, rules: Counsel | None, seeds: Stream) -> Arena:
        """An arena whose states are added to `records`."""
        arena, engine = self.arena(rules, seeds), self._engine
        probe = self._shadows(arena, self._probed)
        judge = rules and Shadows(arena.world, self.arena(None, seeds).players)
        sample = _Sample(len(self._registers) + 2 * engine.schema.first_slots[-1])
        self._samples.append(sample)

        def best(seat: Handle[Seat]) -> int:
            return exploit(seat, engine.handle)

        def watch(leader: Player) -> None:
            agent = judge.choose(leader, best) if judge else leader
            reading = probe.choose(leader, wander, agent).handle.value.percept.reading
            if (record := sample.next_place()) is not None:
                seat = agent.handle.value
                parts = reading.values[self._registers], seat.scores, seat.percept.allowed
                np.concatenate(parts, out=record)
            probe.repeat(leader)
            if judge:
                judge.repeat(leader)

        arena.watch = watch
        return arena

    def matching(self, rules: Counsel, seeds: Stream, matches: list[bool]) -> Arena:
        """The agent's arena, which notes at each step whether `rules` chose as it did."""
        arena = self.arena(None, seeds)
        pupil = self._shadows(arena, rules)

        def watch(leader: Player) -> None:
            matches.append(pupil.choose(leader, obey).action.tolist() == leader.action.tolist())
            pupil.repeat(leader)

        arena.watch = watch
        return arena

    @property
    def records(self) -> Doubles:
        return np.concatenate([sample.rows[: sample.seen] for sample in self._samples])

    def _shadows(self, arena: Arena, counsel: Counsel) -> Shadows:
        players = [Player(self._engine.codec, counsel) for _ in arena.players]
        for player in players:
            player.advisers = self._engine.counsel.namers(counsel)
        return Shadows(arena.world, players)


class _Sample:
    """A uniform sample of the rows that are offered to it, in bounded memory."""

    def __init__(self, width: int):
        self.rows = np.zeros((min(_MOST_RECORDS, 1 + _MOST_NUMBERS // width), width))
        self.seen = 0
        self._random = random.Random(0)

    def next_place(self) -> Doubles | None:
        self.seen += 1
        room = len(self.rows)
        place = self.seen - 1 if self.seen <= room else self._random.randrange(self.seen)
        return self.rows[place] if place < room else None
