"""Checking a checkpoint's unfinished episodes, whose actions are about to be replayed."""

from itertools import pairwise

import numpy as np

from tutelage.agent.player import Player
from tutelage.arrays import Arrays, Doubles
from tutelage.learners.carry import check_ranges
from tutelage.schema import Schema
from tutelage.stepping.seat import LENGTH


def same_layout(own: Arrays, saved: Arrays) -> bool:
    """Whether `saved` has each of these arrays, with the same type and shape."""
    return all(
        name in saved and (saved[name].dtype, saved[name].shape) == (array.dtype, array.shape)
        for name, array in own.items()
    )


def check_episodes(saved: Arrays, blank: Arrays, player: Player) -> None:
    """Raise ValueError unless a trainer that starts as `blank` could have `saved` these arrays."""
    wanted = dict(blank)
    if not same_layout({"tally": blank["tally"], "running": blank["running"]}, saved):
        raise ValueError("the unfinished episodes are not one for each environment")
    check_ranges(saved, {"steps": (0, 2**62), "seed": (0, 2**63)})
    lengths = saved["tally"][:, LENGTH]
    if not ((lengths >= 0) & (lengths <= saved["steps"])).all():
        raise ValueError("an unfinished episode is longer than the run")
    for name, trail in (("trail", player.trail), ("amounts", player.amounts_trail)):
        if name in blank:
            wanted[name] = trail[: int(lengths[0])]
    if saved["running"].any():
        wanted["observations"] = np.tile(player.observation, (len(lengths), 1))
    if not same_layout(wanted, saved):
        raise ValueError("the arrays of the unfinished episodes do not fit")

    previous = saved["carried"].view(np.int64)
    for index, slots in enumerate(pairwise(player.codec.schema.first_slots)):
        last = previous[:, index]
        taken = np.append(saved["trail"][:, index], last[last != -1])
        check_ranges({"trail": taken}, {"trail": slots})


def within_ranges(amounts: Doubles, schema: Schema) -> bool:
    """Whether each row of `amounts` is one that the environment may be given."""
    return all(
        ((space.interval.low <= column) & (column <= space.interval.high)).all()
        for space, column in zip(schema.components, amounts.T, strict=True)
        if space.interval
    )
