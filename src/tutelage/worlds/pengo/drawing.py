"""A Pengo board as text and as an image."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Ints
from tutelage.worlds.pengo.board import ENEMY, FOOD, OBSTACLE, OCCLUDED, WALL

# No cell is ever occluded, so that code is free to mark the agent in a picture.
PENGUIN = OCCLUDED
LETTERS = "*E#+.A"  # by kind

_TILE, _RIM, _SAMPLES = 48, 6, 3
_NIGHT, _SNOW, _ICE, _FROST = (38, 50, 72), (240, 244, 249), (126, 184, 226), (190, 223, 245)
_RED, _GREEN, _ORANGE, _WHITE = (214, 76, 66), (62, 160, 96), (240, 160, 48), (255, 255, 255)
# Each shape is (colour, x, y, half width, half height, squareness), in a tile from -1 to 1.
_SHAPES: dict[int, list[tuple[Any, ...]]] = {
    FOOD: [(_GREEN, 0, 0, 0.3, 0.3, 2)],
    ENEMY: [
        (_RED, 0, 0.05, 0.68, 0.64, 2.6),
        *[(_WHITE, x, -0.1, 0.18, 0.2, 2) for x in (-0.26, 0.26)],
        *[(_NIGHT, x, -0.06, 0.09, 0.1, 2) for x in (-0.22, 0.22)],
    ],
    OBSTACLE: [(_ICE, 0, 0, 0.92, 0.92, 10), (_FROST, -0.08, -0.08, 0.66, 0.66, 10)],
    WALL: [(_NIGHT, 0, 0, 2, 2, 2)],
    PENGUIN: [
        (_NIGHT, 0, 0, 0.62, 0.8, 2),
        (_WHITE, 0, 0.28, 0.38, 0.44, 2),
        *[(_WHITE, x, -0.42, 0.09, 0.09, 2) for x in (-0.2, 0.2)],
        (_ORANGE, 0, -0.22, 0.18, 0.12, 1),
        *[(_ORANGE, x, 0.78, 0.22, 0.1, 2) for x in (-0.28, 0.28)],
    ],
}


def as_text(board: Ints) -> str:
    """One letter per cell of a board with its walls."""
    return "".join(" ".join(LETTERS[kind] for kind in row) + "\n" for row in board[1:-1, 1:-1])


def as_image(board: Ints) -> NDArray[np.uint8]:
    """An RGB picture of a board with its walls, which are trimmed to a rim."""
    side = len(board) * _TILE
    picture = _tiles()[board].transpose(0, 2, 1, 3, 4).reshape(side, side, 3)
    inside = slice(_TILE - _RIM, side - _TILE + _RIM)
    return picture[inside, inside].copy()


@cache
def _tiles() -> NDArray[np.uint8]:
    axis = np.linspace(-1, 1, _TILE * _SAMPLES)
    tiles = np.full((len(LETTERS), len(axis), len(axis), 3), _SNOW)
    for kind, shapes in _SHAPES.items():
        for colour, x, y, width, height, power in shapes:
            across, down = abs(axis - x) / width, abs(axis - y) / height
            tiles[kind, across**power + down[:, None] ** power <= 1] = colour
    samples = tiles.reshape(-1, _TILE, _SAMPLES, _TILE, _SAMPLES, 3)
    return np.asarray(samples.mean(axis=(2, 4)).round(), np.uint8)
