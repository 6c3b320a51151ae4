"""A grid world drawn as text, turned into a finite model."""

from dataclasses import replace

import numpy as np

from bench.envs.finite import Model
from bench.errors import InputError
from bench.spec import GridEnv

START, GOAL, TRAP, WALL, FLOOR = SYMBOLS = "SGT#."
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # up, right, down, left: actions, and also headings
TURN_LEFT, TURN_RIGHT, FORWARD = range(3)
MAX_CELLS = 40_000


def read_map(grid: GridEnv) -> tuple[str, ...]:
    """Rows are lines. Spaces between cells and blank lines mean nothing."""
    lines = ["".join(line.split()).upper() for line in grid.map.splitlines()]
    rows = tuple(line for line in lines if line)
    if len(rows) == 1:  # YAML may have folded the lines into one
        rows = tuple(grid.map.upper().split())
        if len(rows) > 1 and min(map(len, rows)) == 1:
            raise InputError(
                "env.map is one line with spaces, so its rows cannot be told apart. "
                "Begin it with `map: |`, or leave out the spaces between cells."
            )
    legend = "S start, G goal, T trap, # wall, . floor"
    for number, row in enumerate(rows, 1):
        if unknown := sorted(set(row) - set(SYMBOLS)):
            raise InputError(f"Row {number} of env.map has {unknown[0]!r}. Use {legend}.")
        if len(row) != len(rows[0]):
            raise InputError(
                f"Row {number} of env.map has {len(row)} cells, but row 1 has {len(rows[0])}."
            )
    if START not in "".join(rows):
        raise InputError(f"env.map has no start. Use {legend}.")
    if len(rows) * len(rows[0]) > MAX_CELLS:
        raise InputError(
            f"env.map has {len(rows) * len(rows[0]):,} cells; the limit is {MAX_CELLS:,}."
        )
    if grid.wind and len(grid.wind) != len(rows[0]):
        raise InputError(
            f"env.wind has {len(grid.wind)} entries, but the map {len(rows[0])} columns."
        )
    if grid.hide_heading and not grid.headings:
        raise InputError("env.hide_heading needs env.headings=on.")
    return rows


def grid_model(grid: GridEnv) -> Model:
    cells = read_map(grid)
    shape = height, width, headings = len(cells), len(cells[0]), 4 if grid.headings else 1
    actions = range(3 if grid.headings else 4)
    rewards = {GOAL: grid.goal_reward, TRAP: grid.trap_reward}

    def is_open(row: int, column: int) -> bool:
        return 0 <= row < height and 0 <= column < width and cells[row][column] != WALL

    def result(row: int, column: int, heading: int, action: int) -> tuple[int, float, bool]:
        if grid.headings:
            down, right = MOVES[heading] if action == FORWARD else (0, 0)
            heading = (heading + {TURN_LEFT: -1, TURN_RIGHT: 1, FORWARD: 0}[action]) % 4
        else:
            down, right = MOVES[action]
        down -= grid.wind[column] if grid.wind else 0
        column += right * is_open(row, column + right)
        direction = 1 if down > 0 else -1
        for _ in range(min(abs(down), height)):
            row += direction * is_open(row + direction, column)
        cell = cells[row][column]
        state = (row * width + column) * headings + heading
        return state, rewards.get(cell, grid.step_reward), cell in rewards

    def chance(chosen: int, made: int) -> float:
        """A slip replaces the action with any one, the chosen one included."""
        return grid.slip / len(actions) + (1 - grid.slip) * (chosen == made)

    table: dict[int, dict[int, list[tuple[float, int, float, bool]]]] = {}
    start = np.zeros(height * width * headings)
    for state, (row, column, heading) in enumerate(np.ndindex(shape)):
        results = [result(row, column, heading, action) for action in actions]
        table[state] = {
            chosen: [(chance(chosen, a), *results[a]) for a in actions if chance(chosen, a)]
            for chosen in actions
        }
        start[state] = cells[row][column] == START and heading == headings // 4  # facing right
    model = Model.from_table(table, start / start.sum())
    observations = model.observations // headings if grid.hide_heading else model.observations
    return replace(model, observations=observations, cells=cells)
