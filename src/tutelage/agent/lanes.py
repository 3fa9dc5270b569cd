"""The rules' reading of several episodes side by side, for a learner that is not Tutelage's."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tutelage.agent import advisers
from tutelage.agent.counsel import Counsel
from tutelage.agent.player import Player
from tutelage.agent.predicting import Memory, State, resume
from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.opinions import Opinions
from tutelage.stepping.batches import Batch, commit_batch, price_batch, read_batch
from tutelage.stepping.seat import FINE
from tutelage.worlds import Codec
from tutelage.worlds.codec import select_lane


class Lanes:
    """One episode in each lane, with its own memory and its own copies of controllers."""

    def __init__(self, codec: Codec, counsel: Counsel):
        self.counsel = counsel
        self._player = Player(codec, counsel)
        self._blank = self._player.carried.copy()
        self._continuous = codec.schema.continuous
        self._heard: dict[tuple[str, ...], Bools] = {}  # the votes of each group of rules
        self.resume([])

    def resume(self, memories: Sequence[Memory | None]) -> None:
        """Take a lane for each memory, and go on with its episode or else start one."""
        player, own, size = self._player, self.counsel.advisers, len(memories)
        self._batch = Batch(
            np.zeros((size, len(player.inputs))),
            np.ones((size, len(player.mask)), np.bool_),
            np.tile(self._blank, (size, 1)),
        )
        self._named: list[dict[str, ArrayLike]] = [{} for _ in memories]
        self._advisers = [own] * size
        for lane, memory in enumerate(memories):
            if memory and memory.wiring is player.wiring:
                self._batch.carried[lane], self._advisers[lane] = memory.carried, memory.advisers
            elif memory or own:
                player.advisers = advisers.copies(own) or advisers.for_lane(own, first=size == 1)
                resume(player, memory)
                self._batch.carried[lane], self._advisers[lane] = player.carried, player.advisers

    def restart(self, lanes: Iterable[int]) -> None:
        for lane in lanes:
            self._batch.carried[lane] = self._blank
            self._named[lane].clear()
            advisers.reset(self._advisers[lane])

    def memories(self) -> State:
        rows = zip(self._batch.carried.copy(), self._advisers, strict=True)
        return tuple(Memory(carried, self._player.wiring, own) for carried, own in rows)

    def read(self, observations: Any, infos: Sequence[Any], masks: Sequence[Any]) -> None:
        """Read a batch of raw observations. A lane without an action mask allows everything."""
        self._batch.masks.fill(True)
        for lane, mask in enumerate(masks):
            if mask is not None:
                self._player.codec.read_mask(mask, self._batch.masks[lane])
        self._fill(observations, infos, self._player.consult)

    def bonuses(self, observations: Any, infos: Sequence[Any]) -> Doubles:
        """Per lane and rule with REWARD or PUNISH, the whole bonus of the state just reached."""
        player = self._player
        self._fill(observations, infos, player.look)
        bonuses = np.empty((len(infos), len(player.wiring.circuit.bonuses.rules)))
        price_batch(player.handle, player.carried, self._batch, bonuses)
        return bonuses

    def _fill(
        self, observations: Any, infos: Sequence[Any], consult: Callable[[Any, Any], None]
    ) -> None:
        player, inputs = self._player, self._batch.inputs
        size, entries = len(inputs), len(player.observation)
        parts = observations.values() if isinstance(observations, dict) else [observations]
        np.concatenate([part.reshape(size, -1) for part in parts], 1, inputs[:, :entries])
        if not math.isfinite(inputs.sum()):
            for row in inputs:
                player.codec.check_finite(row)
        for lane, info in enumerate(infos) if player.consults else ():
            player.advisers, player.named = self._advisers[lane], self._named[lane]
            consult(select_lane(observations, lane), info)
            inputs[lane, entries:] = player.inputs[entries:]

    def opinions(self, rules: Sequence[str]) -> Opinions:
        """What masks, NEVER and the rules with these identities make of the states last read."""
        player, size, key = self._player, len(self._batch.inputs), tuple(rules)
        if key not in self._heard:
            chosen = np.isin([rule.identity for rule in self.counsel.book.rules], key)
            self._heard[key] = chosen[player.wiring.circuit.votes.rule]
        slots, components = len(player.mask), len(player.action) * self._continuous
        opinions = Opinions(
            np.empty((size, slots), np.bool_),
            np.empty((size, slots), np.bool_),
            np.empty((size, slots * self._continuous)),
            np.empty((size, components)),
            np.empty((size, components)),
        )
        fault = read_batch(player.handle, player.carried, self._batch, self._heard[key], opinions)
        if fault != FINE:
            player.refuse(fault)
        return opinions

    def commit(self, slots: Ints, actions: Any) -> None:
        """Move each episode past the action that it takes in the state last read."""
        amounts = np.ascontiguousarray(actions.reshape(slots.shape), np.float64)
        commit_batch(self._player.handle, self._player.carried, self._batch, slots, amounts)
