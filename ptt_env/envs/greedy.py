"""The replies of an opponent that plays from a table, in one kernel.

They are the moves that asking it would give for the same draws. A vector env then steps a fifth
faster than with a kernel each for valuing, picking and drawing the moves.
"""

import numpy as np

from ptt_env.games import Game
from ptt_env.rules.base import State
from ptt_env.rules.moves import count_cells, nth_cell
from ptt_env.solver.base import TIE_TOLERANCE
from ptt_env.solver.graph import Indices, graph_of, write_move_values
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import kernel


def greedy_replies(
    game: Game, table: Floats, states: Ints, grids: Floats, grid_rows: Ints, draws: Floats
) -> Ints:
    actions = np.empty(len(draws), np.int64)
    values = np.empty(game.cells)
    number = graph_of(game).number
    _reply(game.start, number, table[0], states, grids, grid_rows, draws, values, actions)
    return actions


@kernel
def _reply(
    start: State,
    number: Indices,
    table: Floats,
    states: Ints,
    grids: Floats,
    grid_rows: Ints,
    draws: Floats,
    values: Floats,
    actions: Ints,
) -> None:
    for row in range(len(states)):
        state = start.load(states[row])
        write_move_values(state, number, grids[np.uint64(grid_rows[row])], table, values)
        best = -np.inf
        for cell in range(state.board_cells()):
            best = values[cell] if values[cell] > best else best  # NaN is never greater
        tied = 0  # a bit for each of the best cells
        for cell in range(state.board_cells()):
            tied |= int(values[cell] >= best - TIE_TOLERANCE) << cell
        actions[row] = nth_cell(tied, int(draws[row] * count_cells(tied)))
