"""How a Pengo board lies in a world's state, and how a new one is drawn.

The state is a header, then the grid row by row from the north-west, ringed by wall cells, then as
much scratch space again, then one entry per enemy. A *cell* is an index into the grid.
"""

from tutelage.arrays import Doubles
from tutelage.draws import Stream, below
from tutelage.jit import kernel
from tutelage.linking import internal

# The header: settings, then the agent's cell and this episode's tallies.
SIZE, OBSTACLES, ENEMIES, FOODS, ENEMY_SPEED, AGENT, EATEN, DESTROYED, HEADER = range(9)
# What a cell holds. The sensors report the same kinds in this order, and `OCCLUDED` too.
FOOD, ENEMY, OBSTACLE, WALL, EMPTY, OCCLUDED = range(6)
EAST, NORTH, WEST, SOUTH = range(4)
# An enemy's entry is its cell, `DEAD`, or minus the steps until it comes back onto the board.
DEAD = 0
SAFE_DISTANCE = 2  # how near the agent an enemy may appear


@kernel
def parts(state: Doubles) -> tuple[int, Doubles, Doubles]:
    """The grid's width with its walls, the grid, and the enemies."""
    width = int(state[SIZE]) + 2
    return width, state[HEADER : HEADER + width**2], state[HEADER + 2 * width**2 :]


@kernel
def stride(direction: int, width: int) -> int:
    """What one step in `direction` adds to a cell."""
    return (1, -width, -1, width)[direction]


@kernel
def distance(one: int, other: int, width: int) -> int:
    return abs(one % width - other % width) + abs(one // width - other // width)


@kernel
def deal(state: Doubles, stream: Stream) -> None:
    """Draw a maze, and scatter the agent, the enemies and the food over it."""
    width, grid, enemies = parts(state)
    _build_maze(grid, state[HEADER + width**2 :], width, int(state[OBSTACLES]), stream)
    agent = _empty_cell(grid, width, 0, 0, stream)
    state[AGENT], state[EATEN], state[DESTROYED] = agent, 0, 0
    for enemy in range(len(enemies)):
        enemies[enemy] = cell = _empty_cell(grid, width, agent, SAFE_DISTANCE, stream)
        grid[cell] = ENEMY
    for _ in range(int(state[FOODS])):
        grid[_empty_cell(grid, width, agent, 1, stream)] = FOOD


@kernel
def _build_maze(grid: Doubles, queue: Doubles, width: int, obstacles: int, stream: Stream) -> None:
    """Lay straight runs of two to four obstacles, starting over if they seal off a room."""
    while True:
        for cell in range(len(grid)):
            inside = 0 < cell % width < width - 1 and 0 < cell // width < width - 1
            grid[cell] = EMPTY if inside else WALL
        if _lay_runs(grid, queue, width, obstacles, stream):
            return


@internal
def _lay_runs(grid: Doubles, queue: Doubles, width: int, obstacles: int, stream: Stream) -> bool:
    """Lay the obstacles, taking back any run that cuts the board in two. False at a dead end."""
    free = (width - 2) ** 2
    wanted = free - obstacles
    for _ in range(20 * obstacles + 1):
        if free == wanted:
            return True
        first, step = _empty_cell(grid, width, 0, 0, stream), stride(below(stream, 4), width)
        longest, length = min(2 + below(stream, 3), free - wanted), 0
        while length < longest and grid[first + length * step] == EMPTY:
            grid[first + length * step] = OBSTACLE
            length += 1
        if _reachable(grid, queue, width, _empty_cell(grid, width, 0, 0, stream)) == free - length:
            free -= length
        else:
            for place in range(length):
                grid[first + place * step] = EMPTY
    return False


@kernel
def _reachable(grid: Doubles, queue: Doubles, width: int, origin: int) -> int:
    """How many empty cells can be walked to from `origin`."""
    queue[0], grid[origin] = origin, OCCLUDED
    visited, found = 0, 1
    while visited < found:
        for direction in range(4):
            cell = int(queue[visited]) + stride(direction, width)
            if grid[cell] == EMPTY:
                queue[found], grid[cell] = cell, OCCLUDED
                found += 1
        visited += 1
    for place in range(found):
        grid[int(queue[place])] = EMPTY
    return found


@internal
def _empty_cell(grid: Doubles, width: int, agent: int, clearance: int, stream: Stream) -> int:
    """A random empty cell at least `clearance` from `agent`. The settings ensure there is one."""
    while True:
        cell = below(stream, len(grid))
        if grid[cell] == EMPTY and distance(cell, agent, width) >= clearance:
            return cell
