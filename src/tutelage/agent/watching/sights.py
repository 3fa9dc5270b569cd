"""Recorded steps, and the player that reads them again."""

from typing import Any, NamedTuple

import numpy as np

from tutelage.agent.player import Player
from tutelage.arrays import Bools, Doubles, Ints
from tutelage.worlds.spaces import info_fields


class Sight(NamedTuple):
    """All that advice can read of one step. It shares no array with the episode."""

    observation: Doubles
    mask: Bools
    info: dict[Any, Any]  # only its numbers
    suggestions: dict[str, list[float]]  # by function
    action: Ints
    amounts: Doubles

    @classmethod
    def of(cls, player: Player, info: dict[str, Any]) -> "Sight":
        suggestions = {
            label: player.inputs[place].tolist() for label, place in player.wiring.calls.items()
        }
        seen = player.observation.copy(), player.mask.copy(), _numbers(info), suggestions
        return cls(*seen, player.action.copy(), player.amounts.copy())

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        info = sum(8 * field.size for field in info_fields(self.info))
        answers = sum(32 * len(numbers) for numbers in self.suggestions.values())
        return self.observation.nbytes + self.mask.nbytes + info + answers


class Rereader(Player):
    """A player that is shown sights in place of a world, and calls none of the user's code."""

    def see(self, sight: Sight) -> None:
        self.observation[:], self.mask[:] = sight.observation, sight.mask
        self.consult(sight, sight.info)

    def ask(self, label: str, observation: Sight) -> list[float]:
        unknown = [0.0] if label in self.wiring.computed else self.codec.suggestion(None)
        return observation.suggestions.get(label, unknown)

    def repeat(self, sight: Sight) -> None:
        """Choose the action that was taken."""
        self.action[:], self.amounts[:] = sight.action, sight.amounts


def _numbers(info: dict[Any, Any]) -> dict[Any, Any]:
    kept = {key: _numbers(value) for key, value in info.items() if isinstance(value, dict)}
    rest = {key: value for key, value in info.items() if key not in kept}
    return kept | {field.path[0]: np.array(rest[field.path[0]]) for field in info_fields(rest)}
