"""Episodes that teach nothing: evaluation, and the rules alone."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tutelage.agent.compiled import CompiledLoop
from tutelage.agent.player import Player
from tutelage.agent.results import Score, StateError, mean_and_stderr
from tutelage.agent.signals import PULSE
from tutelage.draws import Stream
from tutelage.handles import Handle
from tutelage.stepping.loops import play
from tutelage.stepping.seat import FINE, Seat, commit, exploit, obey
from tutelage.stepping.seeds import next_seed
from tutelage.worlds import World, WorldError
from tutelage.worlds.compiled import CompiledWorld


class Episode(NamedTuple):
    total: float
    cut: bool


class Arena:
    """Plays episodes on demand. Each has its own seed, whatever happened in earlier ones.

    Attributes:
        learner: The state of the learner whose best actions are played; None for `policy`.
        watch: Called with the player after each choice, which it may change.
        on_frame: Called with the rendering of each state.
        pulse: Called a few times a second. It may raise to stop the play.
        steps: Environment steps so far.
    """

    def __init__(
        self,
        world: World,
        players: list[Player],
        learner: Handle[Any] | None,
        seeds: Stream,
        max_steps: int,
    ):
        self.world = world
        self.players = players
        self.learner = learner
        self.max_steps = max_steps
        self.policy: Callable[[Handle[Seat]], int] = obey
        self.watch: Callable[[Player], None] | None = None
        self.on_frame: Callable[[Any], object] | None = None
        self.pulse: Callable[[], None] = lambda: None
        self.steps = 0
        self._seeds = seeds
        self._next_pulse = 0.0
        self._loops: dict[int, CompiledLoop] = {}
        self._actions = np.zeros((world.lanes, len(players[0].action)), np.int64)
        for lane, player in enumerate(players):
            player.sit(world, lane, self._actions)

    def play(self, episodes: int) -> Score:
        before = self.steps
        played = list(islice(self.episodes(), episodes))
        return self.score(played, self.steps - before)

    def play_round(self) -> list[Episode]:
        """One episode from every lane."""
        return list(islice(self.episodes(), self.world.lanes))

    def score(self, played: list[Episode], steps: int) -> Score:
        mean, stderr = mean_and_stderr([episode.total for episode in played])
        cut = sum(episode.cut for episode in played)
        return Score(mean, stderr, len(played), cut, self.max_steps, steps)

    def episodes(self, budget: float = np.inf) -> Iterator[Episode]:
        """Episodes, until one cannot be finished with `steps` still within `budget`."""
        while True:
            room = int(min(self.max_steps, max(budget - self.steps, 0) / self.world.lanes))
            if not room:
                return
            try:
                played = self._round(room)
            except (StateError, WorldError) as error:
                step = self.players[0].length
                raise StateError(f"Stopped at step {step:,} of a test episode. {error}") from None
            if room < self.max_steps and any(episode.cut for episode in played):
                return
            yield from played

    def _round(self, room: int) -> list[Episode]:
        """One episode from every lane. Taking those that end first would favour short ones."""
        world, players, learner = self.world, self.players, self.learner
        ended: dict[int, Episode] = {}
        for player in players:
            player.running = False
        needs_python = players[0].consults or self.watch or self.on_frame
        if isinstance(world, CompiledWorld) and learner and not needs_python:
            return [self._compiled_episode(world, player, learner, room) for player in players]
        for _ in range(room):
            for player in players:
                if not player.running:
                    self._begin(player)
            acting = [
                p for p, idle in zip(players, world.waiting.tolist(), strict=True) if not idle
            ]
            for player in acting:
                if player.consults:
                    player.consult(world.raw[player.lane], world.infos[player.lane])
                fault = exploit(player.handle, learner) if learner else self.policy(player.handle)
                if fault != FINE:
                    player.refuse(fault)
                if self.watch:
                    self.watch(player)
            self._show()
            world.step(self._actions)
            self.steps += len(acting)
            for player in acting:
                commit(player.handle, world.rewards.item(player.lane))
                if world.endings.item(player.lane):
                    ended.setdefault(player.lane, Episode(player.total, False))
                    player.running = False
            self._beat()
            if len(ended) == len(players):
                break
        self._show()
        return [ended.get(p.lane) or Episode(p.total, True) for p in players]

    def _compiled_episode(
        self, world: CompiledWorld, player: Player, learner: Handle[Any], room: int
    ) -> Episode:
        self._begin(player)
        if player.lane not in self._loops:
            self._loops[player.lane] = CompiledLoop(play, world, [player], learner)
        loop = self._loops[player.lane]
        while player.running and player.length < room:
            loop.run(room - player.length)
            self.steps += loop.steps
            self._beat()
        return Episode(player.total, player.running)

    def _begin(self, player: Player) -> None:
        seed = next_seed(self._seeds)
        self.world.reset(player.lane, seed)
        player.start_test(seed)

    def _show(self) -> None:
        if self.on_frame:
            self.on_frame(self.world.render())

    def _beat(self) -> None:
        if time.monotonic() > self._next_pulse:
            self.pulse()
            self._next_pulse = time.monotonic() + PULSE
