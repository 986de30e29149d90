"""Backward induction, eight grids at a time.

A neutral draw hands the same marks to the other player, so a board and its twin are solved
together. With x and y their values, n the neutral odds, and a and b what a move is worth to each
player but for its neutral draw,

    x = max_i (a_i − n_i·y)        y = max_j (b_j − n_j·x)

which gives x = max_i min_j (a_i − n_i·b_j) / (1 − n_i·n_j) without any iteration.
"""

import math

import numpy as np

from ptt_env.games import Game
from ptt_env.rules.base import BAD, GOOD, NEUTRAL
from ptt_env.solver.base import Solver
from ptt_env.solver.graph import (
    CELL,
    FINAL_SCORES,
    Graph,
    Indices,
    graph_of,
    move_values,
    rows_of,
    twin_of,
)
from ptt_support import lanes
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import inline, kernel
from ptt_support.lanes import WIDTH, Lanes, fill, load, maximum, minimum, store
from ptt_support.threads import for_each

_STRIP = 256  # boards that are copied out together, so that they stay in the nearest cache
_ROWS_A_TASK = 128
_ROWS_A_SHARED_TASK = 16  # few, so that the threads end together
_VALUES_A_THREAD = 2**18  # a millisecond's work, beside which waking a thread costs little


class GraphSolver(Solver):
    """For any game on one board of up to 12 cells whose marks are its whole state.

    Its tables follow the numbers of the game's `Graph`.
    """

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.graph = graph_of(game)
        self.table_size = self.graph.boards

    def solve(self, grids: Floats, rows: Ints, tables: Floats, workers: int = 1) -> None:
        threads_worth_waking = len(rows) * self.table_size // _VALUES_A_THREAD
        threads = max(1, min(workers, threads_worth_waking))
        most = _ROWS_A_TASK if threads == 1 else _ROWS_A_SHARED_TASK
        size = min(most, WIDTH * math.ceil(len(rows) / threads / WIDTH))
        parts = np.split(rows, range(size, len(rows), size))
        for_each(lambda part: self.solve_part(grids, part, tables), parts, threads)

    def solve_part(self, grids: Floats, rows: Ints, tables: Floats) -> None:
        cells = self.game.cells
        odds = lanes.empty(cells, 3)
        values = lanes.empty(self.table_size)
        scale = lanes.empty(cells, cells)
        work = lanes.empty(cells)
        _solve_rows(self.graph, grids, rows, tables, odds, values, scale, work)

    def move_values(self, states: Ints, grids: Floats, grid_index: Ints, tables: Floats) -> Floats:
        return move_values(self.game, states, grids, grid_index, tables)


@inline
def marked_value(move: Indices, odds: Floats, values: Floats) -> Lanes:
    """What the good and bad draws of a move add up to, in the terms of `values`."""
    cell = odds[move[CELL]]
    return load(cell[GOOD]) * load(values[move[GOOD]]) + load(cell[BAD]) * load(values[move[BAD]])


@kernel
def _solve(graph: Graph, odds: Floats, values: Floats, scale: Floats, b: Floats) -> None:
    # Dividing once for each pair of cells keeps division out of the main loop.
    for i in range(len(odds)):
        for j in range(len(odds)):
            store(scale[i, j], 1.0 / (1.0 - load(odds[i, NEUTRAL]) * load(odds[j, NEUTRAL])))
    for ending in range(3):
        store(values[graph.live + ending], FINAL_SCORES[ending])
    for board in range(graph.live):
        twin = twin_of(graph, board)
        if twin < board:
            continue
        rows = rows_of(graph, board)
        for row in rows_of(graph, twin):
            move = graph.moves[row]
            store(b[move[CELL]], 1.0 - marked_value(move, odds, values))
        x = y = fill(-np.inf)
        for row in rows:
            move = graph.moves[row]
            i = move[CELL]
            a = 1.0 - marked_value(move, odds, values)
            n = load(odds[i, NEUTRAL])
            scales = scale[i]
            worst = fill(np.inf)
            for reply in rows:
                j = graph.moves[reply, CELL]
                worst = minimum(worst, (a - n * load(b[j])) * load(scales[j]))
            x = maximum(x, worst)
        for row in rows:
            j = graph.moves[row, CELL]
            y = maximum(y, load(b[j]) - load(odds[j, NEUTRAL]) * x)
        store(values[board], x)
        store(values[twin], y)


def solve_in_lanes(graph: Graph, odds: Floats) -> Floats:
    """Values of shape (boards, WIDTH), for grids of shape (cells, 3, WIDTH)."""
    cells = len(odds)
    values = lanes.empty(graph.boards)
    _solve(graph, odds, values, lanes.empty(cells, cells), lanes.empty(cells))
    return values


@kernel
def _solve_rows(
    graph: Graph,
    grids: Floats,
    rows: Ints,
    tables: Floats,
    odds: Floats,
    values: Floats,
    scale: Floats,
    work: Floats,
) -> None:
    for first in range(0, len(rows), WIDTH):
        used = min(WIDTH, len(rows) - first)
        for lane in range(WIDTH):
            for cell in range(len(odds)):
                for outcome in range(3):
                    odds[cell, outcome, lane] = grids[rows[first + lane % used], cell, outcome]
        _solve(graph, odds, values, scale, work)
        copy_out(values, rows[first : first + used], tables)


@kernel
def copy_out(values: Floats, rows: Ints, tables: Floats) -> None:
    """Each lane's values go to the table of its row."""
    for start in range(0, len(values), _STRIP):
        end = min(start + _STRIP, len(values))
        for lane in range(len(rows)):
            out = tables[rows[lane]]
            for board in range(np.uint64(start), np.uint64(end)):
                out[board] = values[board, lane]
