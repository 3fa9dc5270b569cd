import math

import gymnasium
import numpy as np
import pytest
from scipy import ndimage

from tutelage.errors import TutelageError
from tutelage.worlds.pengo.board import AGENT, EMPTY, HEADER, WALL
from tutelage.worlds.pengo.drawing import LETTERS
from tutelage.worlds.pengo.env import PengoEnv

MOVE_EAST, PUSH_EAST, NOTHING = 0, 4, 8


def picture(env):
    return np.array([row.split() for row in env.render().splitlines()])


def staged(*rows, enemy_speed=0):
    """A 5 by 5 board whose first rows are as drawn."""
    env = PengoEnv(5, 0, "".join(rows).count("E"), 0, enemy_speed, "ansi")
    env.reset(seed=0)
    cells = np.full((5, 5), EMPTY)
    cells[: len(rows)] = [[LETTERS.index(letter) for letter in row] for row in rows]
    cells = np.pad(cells, 1, constant_values=WALL).ravel()
    grid, enemies = env.state[HEADER:][:49], env.state[HEADER + 2 * 49 :]
    env.state[AGENT] = np.flatnonzero(cells == LETTERS.index("A"))[0]
    enemies[:] = np.flatnonzero(cells == LETTERS.index("E"))
    grid[:] = np.where(cells == LETTERS.index("A"), EMPTY, cells)
    return env


@pytest.mark.parametrize(
    ("before", "action", "after", "reward"),
    [
        ("A....", MOVE_EAST, ".A...", 0),
        ("A*...", MOVE_EAST, ".A...", 0.7),
        ("A#...", MOVE_EAST, "A#...", 0),
        ("....A", MOVE_EAST, "....A", 0),
        ("AE...", MOVE_EAST, "AE...", -1),
        ("A#.*.", PUSH_EAST, "A...#", 0),
        ("A#..#", PUSH_EAST, "A..##", 0),
        ("A#EE.", PUSH_EAST, "A...#", 1.8),
        ("A##..", PUSH_EAST, "A.#..", 0),
        ("...A#", PUSH_EAST, "...A.", 0),
        ("A*...", PUSH_EAST, "A*...", 0),
        ("A#...", NOTHING, "A#...", 0),
    ],
)
def test_the_agents_actions(before, action, after, reward):
    env = staged(before)
    assert env.step(action)[1:3] == (reward, reward == -1)
    assert "".join(picture(env)[0]) == after


def test_an_enemy_in_sight_eats_its_way_to_the_agent():
    env = staged("A.*E.", enemy_speed=1)
    assert [env.step(NOTHING)[1:3] for _ in range(3)] == [(0, False), (0, False), (-1, True)]
    assert "".join(picture(env)[0]) == "AE..."


def test_an_enemy_out_of_sight_wanders_off_the_board_and_back():
    env = staged("A#..E", "##...", enemy_speed=1)
    present = "".join(str(int(env.step(NOTHING) and "E" in picture(env))) for _ in range(300))
    assert "10" in present
    assert "0" * 6 not in present


@pytest.mark.parametrize("counts", [(7, 15, 3, 10), (12, 57, 6, 20), (3, 3, 1, 4)])
def test_new_boards_have_their_counts_and_one_room(counts):
    env = PengoEnv(*counts, render_mode="ansi")
    for seed in range(40):
        env.reset(seed=seed)
        board = picture(env)
        assert [len(board), *((board == letter).sum() for letter in "#E*")] == list(counts)
        assert ndimage.label(board != "#")[1] == 1
        assert abs(np.argwhere(board == "E") - np.argwhere(board == "A")).sum(axis=1).min() >= 2


def plain_sensors(board):
    """March each ray in small steps."""
    ((row, column),) = np.argwhere(board == "A") + 1
    board = np.pad(board, 1, constant_values="+")
    seen = np.zeros((4, 4, 6))
    for ray in range(32):
        angle = (ray - 3.5) * math.pi / 16
        lengths = np.arange(0, 11, 0.002)
        downs = np.round(-lengths * math.sin(angle)).astype(int)
        acrosses = np.round(lengths * math.cos(angle)).astype(int)
        for down, across in dict.fromkeys(zip(downs.tolist(), acrosses.tolist(), strict=True)):
            if (letter := board[row + down, column + across]) not in ".A":
                break
        ring = np.searchsorted([1, 2, 4], abs(down) + abs(across))
        kinds = [4] * ring + [LETTERS.index(letter)] + [5] * (3 - ring)
        seen[ray // 8, range(4), kinds] += 1 / 8
    return seen


@pytest.mark.parametrize("counts", [(7, 15, 3, 10), (7, 2, 1, 1)])
def test_sensors_agree_with_marched_rays(counts):
    env = PengoEnv(*counts, render_mode="ansi")
    for seed in range(10):
        observation, _ = env.reset(seed=seed)
        np.testing.assert_array_equal(observation, plain_sensors(picture(env)))


def test_the_image_shows_each_kind_differently():
    env = staged("A#*E.")
    env.render_mode = "rgb_array"
    image = env.render()
    assert (image.shape, image.dtype) == ((252, 252, 3), np.uint8)
    assert len({image[6:54, 6 + 48 * cell :][:, :48].tobytes() for cell in range(5)}) == 5


@pytest.mark.parametrize(
    "arguments",
    [{"size": 2}, {"size": 7.5}, {"obstacles": 40}, {"foods": 31}, {"enemy_speed": "fast"}],
)
def test_impossible_boards_are_refused(arguments):
    with pytest.raises(TutelageError, match=f"{next(iter(arguments))} must be"):
        gymnasium.make("tutelage/Pengo-v0", **arguments)
