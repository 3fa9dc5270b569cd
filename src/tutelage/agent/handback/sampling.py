"""Episodes played by the agent or by rules, and what the agent makes of their states."""

import random
from collections.abc import Callable, Sequence

import numpy as np

from tutelage.agent.counsel import Counsel, Probed
from tutelage.agent.engine import Engine
from tutelage.agent.player import Player
from tutelage.agent.playing import Arena
from tutelage.arrays import Doubles
from tutelage.draws import Stream, new_stream
from tutelage.language.nodes import Node
from tutelage.stepping.seat import FINE, commit, exploit, obey, wander

_MOST_RECORDS = 2000  # from one arena
_MOST_NUMBERS = 2_000_000


class _Follower:
    """Reads each state of an arena under its own advice, while others choose the actions."""

    def __init__(self, arena: Arena, players: list[Player], choose: Callable[[Player], int]):
        self._world, self._players, self._choose = arena.world, players, choose
        actions = np.zeros((len(players), len(players[0].action)), np.int64)
        for lane, player in enumerate(players):
            player.sit(arena.world, lane, actions)
            player.amounts = player.amounts.copy()  # the world takes only the leader's
            player.stream[:] = new_stream(lane)

    def read(self, leader: Player, informed: Player | None = None) -> Player:
        """Its player, having chosen. Inputs come from one that is `informed`, if given."""
        player, lane = self._players[leader.lane], leader.lane
        if not leader.length:
            player.start()
        if informed:
            player.inputs[:] = informed.inputs
        elif player.consults:
            player.consult(self._world.raw[lane], self._world.infos[lane])
        if (fault := self._choose(player)) != FINE:
            player.refuse(fault)
        return player

    def follow(self, leader: Player) -> None:
        player = self._players[leader.lane]
        player.action[:], player.amounts[:] = leader.action, leader.amounts
        commit(player.handle, 0.0)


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
        probe = self._follower(arena, self._probed, lambda player: wander(player.handle))
        judge = rules and _Follower(
            arena, self.arena(None, seeds).players, lambda p: exploit(p.handle, engine.handle)
        )
        sample = _Sample(len(self._registers) + 2 * engine.schema.first_slots[-1])
        self._samples.append(sample)

        def watch(leader: Player) -> None:
            agent = judge.read(leader) if judge else leader
            reading = probe.read(leader, agent).handle.value.percept.reading
            if (record := sample.next_place()) is not None:
                seat = agent.handle.value
                parts = reading.values[self._registers], seat.scores, seat.percept.allowed
                np.concatenate(parts, out=record)
            probe.follow(leader)
            if judge:
                judge.follow(leader)

        arena.watch = watch
        return arena

    def matching(self, rules: Counsel, seeds: Stream, matches: list[bool]) -> Arena:
        """The agent's arena, which notes at each step whether `rules` chose as it did."""
        arena = self.arena(None, seeds)
        pupil = self._follower(arena, rules, lambda player: obey(player.handle))

        def watch(leader: Player) -> None:
            matches.append(pupil.read(leader).action.tolist() == leader.action.tolist())
            pupil.follow(leader)

        arena.watch = watch
        return arena

    @property
    def records(self) -> Doubles:
        return np.concatenate([sample.rows[: sample.seen] for sample in self._samples])

    def _follower(
        self, arena: Arena, counsel: Counsel, choose: Callable[[Player], int]
    ) -> _Follower:
        players = [Player(self._engine.codec, counsel) for _ in arena.players]
        for player in players:
            player.advisers = self._engine.counsel.namers(counsel)
        return _Follower(arena, players, choose)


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
