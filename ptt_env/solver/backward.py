"""Backward induction, eight grids at a time.

A neutral draw hands the same marks to the other player, so a board and its twin are solved
together. With x and y their values, n the neutral odds, and a and b what a move is worth to each
player but for its neutral draw,

    x = max_i (a_i − n_i·y)        y = max_j (b_j − n_j·x)

which gives x = max_i min_j (a_i − n_i·b_j) / (1 − n_i·n_j) without any iteration.
"""

import numpy as np
from numpy.typing import NDArray

from ptt_env.arrays import Floats, Ints
from ptt_env.compiled import inline, kernel
from ptt_env.rules.base import BAD, GOOD, NEUTRAL
from ptt_env.solver import lanes
from ptt_env.solver.graph import (
    BOARDS,
    CELL,
    FINAL_SCORES,
    LIVE_BOARDS,
    Graph,
    graph,
    rows_of,
    twin_of,
)
from ptt_env.solver.lanes import WIDTH, Lanes, fill, load, maximum, minimum, store


def solve_rows(grids: Floats, rows: Ints, values: Floats) -> None:
    """Fill `values[row]`, shape (BOARDS,), for each of these rows of `grids`."""
    work = lanes.empty(9, 3), lanes.empty(BOARDS), lanes.empty(9, 9), lanes.empty(9)
    _solve_rows(graph(), grids, rows, values, *work)


@inline
def marked_value(move: NDArray[np.uint16], odds: Floats, values: Floats) -> Lanes:
    """What the good and bad draws of a move add up to, in the terms of `values`."""
    cell = odds[move[CELL]]
    return load(cell[GOOD]) * load(values[move[GOOD]]) + load(cell[BAD]) * load(values[move[BAD]])


@inline
def _solve(tables: Graph, odds: Floats, values: Floats, scale: Floats, b: Floats) -> None:
    for i in range(9):  # dividing once for each pair of cells keeps division out of the main loop
        for j in range(9):
            store(scale[i, j], 1.0 / (1.0 - load(odds[i, NEUTRAL]) * load(odds[j, NEUTRAL])))
    for ending in range(3):
        store(values[LIVE_BOARDS + ending], FINAL_SCORES[ending])
    for board in range(LIVE_BOARDS):
        twin = twin_of(tables, board)
        if twin < board:
            continue
        rows = rows_of(tables, board)
        for row in rows_of(tables, twin):
            move = tables.moves[row]
            store(b[move[CELL]], 1.0 - marked_value(move, odds, values))
        x = y = fill(-np.inf)
        for row in rows:
            move, worst = tables.moves[row], fill(np.inf)
            i = move[CELL]
            a, n, scales = 1.0 - marked_value(move, odds, values), load(odds[i, NEUTRAL]), scale[i]
            for reply in rows:
                j = tables.moves[reply, CELL]
                worst = minimum(worst, (a - n * load(b[j])) * load(scales[j]))
            x = maximum(x, worst)
        for row in rows:
            j = tables.moves[row, CELL]
            y = maximum(y, load(b[j]) - load(odds[j, NEUTRAL]) * x)
        store(values[board], x)
        store(values[twin], y)


@kernel
def _solve_rows(
    tables: Graph,
    grids: Floats,
    rows: Ints,
    solved: Floats,
    odds: Floats,
    values: Floats,
    scale: Floats,
    work: Floats,
) -> None:
    for first in range(0, len(rows), WIDTH):
        used = min(WIDTH, len(rows) - first)
        for lane in range(WIDTH):
            for cell in range(9):
                for outcome in range(3):
                    odds[cell, outcome, lane] = grids[rows[first + lane % used], cell, outcome]
        _solve(tables, odds, values, scale, work)
        for start in range(0, BOARDS, 256):  # in strips that stay in the nearest cache
            for lane in range(used):
                out = solved[rows[first + lane]]
                for board in range(np.uint64(start), np.uint64(min(start + 256, BOARDS))):
                    out[board] = values[board, lane]
