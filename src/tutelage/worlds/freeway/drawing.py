"""The stretch of freeway that the agent can sense, as text and as an image.

Both take `FreewayEnv.traffic`. Cars drive to the right, so the left lane is at the top.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from tutelage.arrays import Doubles
from tutelage.worlds.freeway.road import CAR_LENGTH, LANES
from tutelage.worlds.freeway.sensors import SIGHT

_CELLS = 2 * round(SIGHT / CAR_LENGTH) + 1
_WIDTH, _LANE, _VERGE = 1024, 32, 16  # pixels, of which one is a foot along the road
_GRASS, _TAR, _PAINT = (116, 160, 104), (58, 62, 70), (236, 236, 228)
_AGENT, _POLITE, _STUBBORN = (240, 160, 48), (126, 184, 226), (214, 76, 66)


def as_text(traffic: Doubles) -> str:
    """A line for each lane: A is the agent, o a driver who gives way, and x one who does not."""
    lanes = [["."] * _CELLS for _ in range(LANES)]
    for lane, position, _, _, polite in traffic[1:]:
        cell = round(position / CAR_LENGTH) + _CELLS // 2
        if 0 <= cell < _CELLS:
            lanes[int(lane)][cell] = "o" if polite else "x"
    lanes[int(traffic[0, 0])][_CELLS // 2] = "A"
    return "".join("".join(lane) + "\n" for lane in lanes) + f"{traffic[0, 2]:.0f} mph\n"


def as_image(traffic: Doubles) -> NDArray[np.uint8]:
    """The agent in orange, drivers who give way in blue and the rest in red, under their speeds."""
    image = Image.new("RGB", (_WIDTH, LANES * _LANE + 2 * _VERGE), _GRASS)
    pen = ImageDraw.Draw(image)
    pen.rectangle((-1, _VERGE, _WIDTH, _VERGE + LANES * _LANE), _TAR, _PAINT)
    for line in range(_VERGE + _LANE, _VERGE + LANES * _LANE, _LANE):
        for dash in range(0, _WIDTH, 40):
            pen.line((dash, line, dash + 12, line), _PAINT)
    for row, (lane, position, speed, _, polite) in enumerate(traffic):
        if abs(position) < _WIDTH / 2 + CAR_LENGTH:
            x, y = _WIDTH / 2 + position, _VERGE + (lane + 0.7) * _LANE
            colour = _AGENT if row == 0 else _POLITE if polite else _STUBBORN
            pen.rounded_rectangle((x - CAR_LENGTH / 2, y - 4, x + CAR_LENGTH / 2, y + 4), 3, colour)
            pen.text((x - 6, y - 18), f"{speed:.0f}", _PAINT)
    return np.array(image)
