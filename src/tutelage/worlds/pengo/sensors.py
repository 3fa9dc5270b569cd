"""What the agent sees: line-of-sight rays, summed over sectors."""

import math

import numpy as np

from tutelage.arrays import Doubles
from tutelage.linking import internal
from tutelage.worlds.pengo.board import AGENT, EMPTY, OCCLUDED, parts, stride

DIRECTIONS, RINGS, KINDS, RAYS = 4, 4, 6, 8
LARGEST_SIZE = 64


def _ray_paths() -> np.ndarray:
    """For the rays left of a wedge's axis, which of their steps go sideways and not ahead."""
    sideways = np.zeros((RAYS // 2, 2 * LARGEST_SIZE), np.bool_)
    for ray, path in enumerate(sideways):
        slope = math.tan((ray + 0.5) * math.pi / 2 / RAYS)
        ahead = aside = 0.5  # where the ray crosses the next cell boundary of each kind
        for step in range(len(path)):
            path[step] = aside < ahead * slope
            ahead, aside = (ahead, aside + 1) if path[step] else (ahead + 1, aside)
    return sideways


_SIDEWAYS = _ray_paths()


@internal
def look(state: Doubles, observation: Doubles) -> None:
    """Write, per direction, ring and kind, the fraction of that direction's rays that meet it.

    A ray visits every cell that it crosses and stops at the first thing. It finds the rings before
    that one empty, and those after it occluded.
    """
    width, grid, _ = parts(state)
    for entry in range(len(observation)):
        observation[entry] = 0.0
    for direction in range(DIRECTIONS):
        wedge = observation[direction * RINGS * KINDS :]
        ahead, left = stride(direction, width), stride((direction + 1) % DIRECTIONS, width)
        for ray in range(RAYS):
            aside = left if ray % 2 else -left
            cell, steps = int(state[AGENT]) + ahead, 1
            while grid[cell] == EMPTY:
                cell += aside if _SIDEWAYS[ray // 2, steps] else ahead
                steps += 1
            ring = steps - 1 if steps <= 3 else 2 if steps == 4 else 3
            wedge[ring * KINDS + int(grid[cell])] += 1 / RAYS
        stopped = 0.0
        for first in range(0, RINGS * KINDS, KINDS):
            wedge[first + OCCLUDED] = stopped
            for kind in range(EMPTY):
                stopped += wedge[first + kind]
            wedge[first + EMPTY] = 1.0 - stopped
