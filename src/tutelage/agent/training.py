"""The training episodes: stepping them, and finding the way back into one."""

import time
from typing import Any

import numpy as np

from tutelage.agent import advisers
from tutelage.agent.compiled import MOST_EPISODES, CompiledLoop
from tutelage.agent.counsel import Counsel
from tutelage.agent.notices import log
from tutelage.agent.player import Override, Player
from tutelage.agent.results import StateError
from tutelage.agent.signals import PULSE
from tutelage.agent.soundness import check_episodes, same_layout, within_ranges
from tutelage.arrays import Arrays
from tutelage.errors import TutelageError
from tutelage.handles import Handle
from tutelage.learners.base import Learner
from tutelage.runs.episodes import EpisodeLog
from tutelage.schema import TRUNCATED
from tutelage.stepping import loops
from tutelage.stepping.ledger import Ledger
from tutelage.stepping.seat import FINE, digest, explore
from tutelage.stepping.seeds import Purpose, next_seed, stream_for
from tutelage.worlds import Codec, World, WorldError
from tutelage.worlds.compiled import CHANGING, CompiledWorld

# How many of an episode's actions are kept for replaying it: 4 MB.
_TRAIL = 1_000_000


class Trainer:
    """Steps a world and a learner together. Where it pauses makes no difference to the result."""

    world: World  # from `attach` on

    def __init__(self, codec: Codec, counsel: Counsel, seed: int, lanes: int):
        components = len(codec.schema.components)
        trail = _TRAIL // components if lanes == 1 else 0
        self.players = [Player(codec, counsel, trail=trail) for _ in range(lanes)]
        self.steps = 0
        self.log = EpisodeLog()
        self.ledger = Ledger(counsel.wiring)
        self._actions = np.zeros((lanes, components), np.int64)
        self._seeds = stream_for(Purpose.TRAINING, seed)
        self._seed = np.zeros(1, np.int64)  # the current episode's
        self._first: Arrays = {}  # its first observation, where that is known
        self._origin: Arrays = {}  # a compiled world's state as it opened, which identifies it
        self._bookmark: Arrays | None = {}  # where the episode stands, while the world is elsewhere
        self._loop: tuple[Handle[Any], CompiledLoop] | None = None

    def attach(self, world: World) -> None:
        """Take a world that has just been opened."""
        self.world = world
        if isinstance(world, CompiledWorld):
            self._origin = {"origin": world.position()["state"]}
        for lane, player in enumerate(self.players[: world.lanes]):
            player.sit(world, lane, self._actions)

    def advise(self, counsel: Counsel) -> None:
        """Go on under later advice. Controllers that are new start from their `reset`."""
        known = self.players[0].advisers
        fresh = {label: new for label, new in counsel.advisers.items() if label not in known}
        if any(player.running for player in self.players):
            advisers.reset(fresh)
        lanes = [advisers.for_lane(fresh, lane == 0) for lane in range(len(self.players))]
        old, self.ledger = self.ledger, Ledger(counsel.wiring, self.steps)
        self.ledger.inherit(old)
        for player, own in zip(self.players, lanes, strict=True):
            both = player.advisers | own
            player.advisers = {label: both[label] for label in counsel.advisers}
            player.rewire(counsel)
            player.keep(self.ledger)

    def advance(
        self, learner: Handle[Any], until: int, one_episode: bool, override: Override | None
    ) -> None:
        """Train for a moment: up to step `until`, or to the end of an episode if `one_episode`."""
        try:
            if isinstance(self.world, CompiledWorld) and not (override or self.players[0].consults):
                self._advance_compiled(self.world, learner, until, one_episode)
            else:
                self._advance(learner, until, one_episode, override)
        except (StateError, WorldError) as error:
            raise StateError(f"Training stopped at step {self.steps + 1:,}. {error}") from None

    def _advance(
        self, learner: Handle[Any], until: int, one_episode: bool, override: Override | None
    ) -> None:
        world, players, actions = self.world, self.players, self._actions
        raw, infos, rewards, endings = world.raw, world.infos, world.rewards, world.endings
        deadline = time.monotonic() + PULSE
        acting = players
        while self.steps < until and time.monotonic() < deadline:
            for player in players:
                if not player.running:
                    self._begin(player)
            if len(players) > 1 or world.waiting[0]:
                acting = [player for player in players if not world.waiting[player.lane]]
            for player in acting:
                if player.consults:
                    player.consult(raw[player.lane], infos[player.lane])
                if (fault := explore(player.handle, learner)) != FINE:
                    player.refuse(fault)
                if override:
                    player.overrule(override)
            world.step(actions)
            for player in acting:
                lane = player.lane
                ending = endings.item(lane)
                if ending == TRUNCATED and player.consults:
                    player.consult(raw[lane], infos[lane])
                elif player.consults and len(player.wiring.circuit.bonuses.rules):
                    player.look(raw[lane], infos[lane])
                if (fault := digest(player.handle, learner, rewards.item(lane), ending)) != FINE:
                    player.refuse(fault)
                self.steps += 1
                if ending:
                    self.log.add(self.steps, player.total, player.length)
                    player.running = False
                    until = self.steps if one_episode else until
            acting = players

    def _begin(self, player: Player) -> None:
        self._seed[0] = seed = next_seed(self._seeds)
        self.world.reset(player.lane, seed)
        self._first = {"first": player.observation.copy()}
        player.start()

    def _advance_compiled(
        self, world: CompiledWorld, learner: Handle[Any], until: int, one_episode: bool
    ) -> None:
        if not self._loop or self._loop[0] is not learner:
            loop = CompiledLoop(loops.train, world, self.players, learner, self._seeds)
            self._loop = learner, loop
        loop = self._loop[1]
        stretch = loop.stretch
        stretch.seed[:], self._first = self._seed, {}
        try:
            loop.run(until - self.steps, 1 if one_episode else MOST_EPISODES)
        finally:
            for steps, total, length in stretch.ended[: stretch.filled[0]].tolist():
                self.log.add(self.steps + int(steps), total, int(length))
            self.steps += loop.steps
            self._seed[:] = stretch.seed

    def abandon(self, learner: Learner) -> None:
        """Give up the episodes under way."""
        for lane, player in enumerate(self.players):
            learner.abandon(lane)
            player.running = False

    def lend(self) -> None:
        """Note where the episode stands, before its world or its controllers are used elsewhere."""
        self._bookmark = self._position()

    def regain(self, learner: Learner) -> int:
        """Put the world back where the episode stands, and return the steps that this took."""
        if self.world.lanes != len(self.players):
            raise TutelageError(
                f"This run trains {len(self.players)} environments side by side, not "
                f"{self.world.lanes}. Give it as many as it had."
            )
        if (bookmark := self._bookmark) is None:
            return 0
        steps, restored = 0, False
        if (
            isinstance(self.world, CompiledWorld)
            and np.array_equal(bookmark.get("origin", ()), self._origin["origin"])
            and same_layout(self._here(), bookmark)
        ):
            self.world.go_to(bookmark)
            restored = not self.players[0].advisers
        if not restored and any(player.running for player in self.players):
            steps, restored = self._replay(bookmark)
            if not restored:
                log.warning(
                    "Training goes on with a fresh episode, because replaying the seed and "
                    "actions of the unfinished one cannot restore it."
                )
                self.abandon(learner)
        self._bookmark = None
        return steps

    def _replay(self, bookmark: Arrays) -> tuple[int, bool]:
        world, player = self.world, self.players[0]
        if player.length > len(player.trail) or len(self.players) > 1:
            return 0, False
        if not within_ranges(player.amounts_trail[: player.length], world.codec.schema):
            return 0, False
        world.reset(0, self._seed.item())
        if not np.array_equal(self._first.get("first", player.observation), player.observation):
            return 0, False  # so a machine that ignores seeds is not sent blindly through the rest
        advisers.reset(player.advisers)
        player.named.clear()
        began = self.steps - player.length
        arrivals = {advice.label: advice.step for advice in player.counsel.history}
        total = 0.0
        for step, action in enumerate(player.trail[: player.length]):
            player.action[:] = action
            if len(player.amounts_trail):
                player.amounts[:] = player.amounts_trail[step]
            if not player.mask[action].all():
                return step, False
            for label in player.advisers:
                if began + step >= arrivals[label]:
                    player.ask(label, world.raw[0])
            world.step(self._actions)
            total += world.rewards.item(0)
            if world.endings[0]:
                return step + 1, False
        same = total == player.total and np.array_equal(
            world.observations, bookmark["observations"]
        )
        return player.length, same

    def _position(self) -> Arrays:
        return self._here() if self._bookmark is None else self._bookmark

    def _here(self) -> Arrays:
        position = {"observations": self.world.observations.copy(), **self._origin}
        if isinstance(self.world, CompiledWorld):
            position |= self.world.position()
        return position

    def arrays(self) -> Arrays:
        first = self.players[0]
        return {
            "steps": np.array(self.steps),
            "seeds": self._seeds,
            "seed": self._seed,
            "running": np.array([player.running for player in self.players]),
            "carried": np.stack([player.carried for player in self.players]),
            "tally": np.stack([player.tally for player in self.players]),
            "trail": first.trail[: first.length],
            **(
                {"amounts": first.amounts_trail[: first.length]} if len(first.amounts_trail) else {}
            ),
            **self._first,
            **self._position(),
        }

    def restore(self, arrays: Arrays, episodes: EpisodeLog) -> None:
        check_episodes(arrays, self.arrays(), self.players[0])
        self.steps, self.log = int(arrays["steps"]), episodes
        self._seeds[:], self._seed[:] = arrays["seeds"], arrays["seed"]
        for lane, player in enumerate(self.players):
            player.running = bool(arrays["running"][lane])
            player.carried[:], player.tally[:] = arrays["carried"][lane], arrays["tally"][lane]
        self.players[0].trail[: len(arrays["trail"])] = arrays["trail"]
        if "amounts" in arrays:
            self.players[0].amounts_trail[: len(arrays["amounts"])] = arrays["amounts"]
        self._first = {name: arrays[name] for name in ("first",) if name in arrays}
        names = ("observations", "origin", *CHANGING)
        self._bookmark = {name: arrays[name] for name in names if name in arrays}
