"""Reading an arena's states a second time, under other advice."""

from collections.abc import Callable

import numpy as np

from tutelage.agent.player import Player
from tutelage.draws import new_stream
from tutelage.handles import Handle
from tutelage.stepping.seat import FINE, Seat, commit
from tutelage.worlds import World


class Shadows:
    """A player for each lane of a world, which keeps up with the *leader* who acts there."""

    def __init__(self, world: World, players: list[Player]):
        self._world, self._players = world, players
        actions = np.zeros((len(players), len(players[0].action)), np.int64)
        for lane, player in enumerate(players):
            player.sit(world, lane, actions)
            player.mask, player.amounts = player.mask.copy(), player.amounts.copy()
            player.stream[:] = new_stream(lane)

    def see(self, leader: Player, informed: Player | None = None) -> Player:
        """The leader's shadow, in its state. Inputs come from one that is `informed`, if given."""
        player, lane = self._players[leader.lane], leader.lane
        if not leader.length:
            player.start()
        player.mask[:] = leader.mask
        if informed:
            player.inputs[:] = informed.inputs
        elif player.consults:
            player.consult(self._world.raw[lane], self._world.infos[lane])
        return player

    def choose(
        self, leader: Player, policy: Callable[[Handle[Seat]], int], informed: Player | None = None
    ) -> Player:
        """The leader's shadow, having chosen by `policy` in its state."""
        player = self.see(leader, informed)
        if (fault := policy(player.handle)) != FINE:
            player.refuse(fault)
        return player

    def repeat(self, leader: Player) -> None:
        """Move the leader's shadow past the leader's action."""
        player = self._players[leader.lane]
        player.action[:], player.amounts[:] = leader.action, leader.amounts
        commit(player.handle, 0.0)
