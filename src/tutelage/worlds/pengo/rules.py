"""One turn of Pengo: the agent acts, then each enemy may move."""

from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream, below, uniform
from tutelage.jit import kernel
from tutelage.worlds.pengo.board import (
    AGENT,
    DEAD,
    DESTROYED,
    EATEN,
    EMPTY,
    ENEMY,
    ENEMY_SPEED,
    FOOD,
    OBSTACLE,
    SAFE_DISTANCE,
    WALL,
    deal,
    distance,
    parts,
    stride,
)
from tutelage.worlds.pengo.sensors import look

FIRST_PUSH, DO_NOTHING = 4, 8
CAUGHT_REWARD, FOOD_REWARD, ENEMY_REWARD = -1.0, 0.7, 0.9
LEAVING_CHANCE, LONGEST_ABSENCE = 0.25, 5


@kernel
def reset(state: Doubles, stream: Stream, observation: Doubles) -> None:
    deal(state, stream)
    look(state, observation)


@kernel
def step(state: Doubles, action: Ints, stream: Stream, observation: Doubles) -> tuple[float, bool]:
    width, grid, enemies = parts(state)
    reward, caught = 0.0, False
    heading = stride(action[0] % 4, width)
    target = int(state[AGENT]) + heading
    if action[0] < FIRST_PUSH:
        caught = grid[target] == ENEMY
        if grid[target] == FOOD:
            grid[target] = EMPTY
            state[EATEN] += 1
            reward = FOOD_REWARD
        if grid[target] == EMPTY:
            state[AGENT] = target
    elif action[0] < DO_NOTHING and grid[target] == OBSTACLE:
        destroyed = _slide(grid, enemies, target, heading)
        state[DESTROYED] += destroyed
        reward = ENEMY_REWARD * destroyed

    agent = int(state[AGENT])
    for enemy in range(len(enemies)):
        if caught:
            break
        if enemies[enemy] < DEAD:
            enemies[enemy] = _wait(grid, width, int(enemies[enemy]), agent, stream)
        elif enemies[enemy] > DEAD and uniform(stream) < state[ENEMY_SPEED]:
            cell = int(enemies[enemy])
            goal = _next_cell(grid, width, cell, agent, stream)
            caught = goal == agent
            if not caught:
                grid[cell], enemies[enemy] = EMPTY, goal
                if goal > DEAD:
                    grid[goal] = ENEMY
    look(state, observation)
    return reward + CAUGHT_REWARD * caught, caught


@kernel
def _slide(grid: Doubles, enemies: Doubles, origin: int, heading: int) -> int:
    """Push an obstacle, which crumbles if it cannot move. Returns the enemies that it destroys."""
    cell, destroyed = origin, 0
    while grid[cell + heading] != OBSTACLE and grid[cell + heading] != WALL:
        grid[cell] = EMPTY
        cell += heading
        for enemy in range(len(enemies)):
            if enemies[enemy] == cell:
                enemies[enemy] = DEAD
                destroyed += 1
    grid[cell] = EMPTY if cell == origin else OBSTACLE
    return destroyed


@kernel
def _next_cell(grid: Doubles, width: int, cell: int, agent: int, stream: Stream) -> int:
    """Where an enemy goes: at the agent if it is in sight, and otherwise anywhere."""
    east, south = agent % width - cell % width, agent // width - cell // width
    across = 1 if east > 0 else -1 if east < 0 else 0
    down = width if south > 0 else -width if south < 0 else 0
    if _in_sight(grid, cell, across, down, abs(east), abs(south)):
        if abs(east) < abs(south) or (abs(east) == abs(south) and uniform(stream) < 0.5):
            across, down = down, across
        if _walkable(grid[cell + across]):
            return cell + across
        return cell + down if _walkable(grid[cell + down]) else cell
    goal = cell + stride(below(stream, 4), width)
    if grid[goal] == WALL and uniform(stream) < LEAVING_CHANCE:
        return -1 - below(stream, LONGEST_ABSENCE)
    return goal if _walkable(grid[goal]) else cell


@kernel
def _walkable(content: float) -> bool:
    return content in (float(EMPTY), float(FOOD))


@kernel
def _in_sight(grid: Doubles, cell: int, across: int, down: int, columns: int, rows: int) -> bool:
    """Whether no obstacle lies on the straight line to a cell `columns` and `rows` away."""
    steps = max(columns, rows)
    for step in range(1, steps):
        column, row = (
            (2 * step * columns + steps) // (2 * steps),
            (2 * step * rows + steps) // (2 * steps),
        )
        if grid[cell + column * across + row * down] == OBSTACLE:
            return False
    return True


@kernel
def _wait(grid: Doubles, width: int, absence: int, agent: int, stream: Stream) -> int:
    """An absent enemy's next entry: it comes back at a random empty edge cell when it is due."""
    if absence < -1:
        return absence + 1
    chosen, candidates = -1, 0
    for cell in range(width, len(grid) - width):
        edge = (
            min(cell % width, cell // width) == 1 or max(cell % width, cell // width) == width - 2
        )
        if edge and grid[cell] == EMPTY and distance(cell, agent, width) >= SAFE_DISTANCE:
            candidates += 1
            if below(stream, candidates) == 0:
                chosen = cell
    if chosen > DEAD:
        grid[chosen] = ENEMY
    return chosen
