"""The value and the loss of a move.

Its value is the mover's score after it under perfect play by both, and 0 if it is illegal. Its loss
is the best value less its own.
"""

from typing import Any

import numpy as np

from ptt_env.games import Game, get_game
from ptt_env.positions.base import read_positions
from ptt_env.solver.base import require_solvable
from ptt_env.solver.grid_batch import GridBatch, grids_that_fit
from ptt_support.arrays import Floats, Ints

_BYTES_HELD = 2**25  # of solutions, unless a single one is larger


def label(batch: GridBatch, states: Ints, grid_index: Ints) -> Floats:
    """The value of every move, shape (states, cells)."""
    values = batch.move_values(states, grid_index)
    return np.fmax(values, 0.0, out=values)  # the solver gives NaN for an illegal move


def move_values(boards: Any, grids: Any = None, *, game: str | Game = "probabilistic") -> Floats:
    """The value of every move for x on board i with grid i, shape (boards, cells).

    One grid serves all boards, and a game without odds needs none.
    """
    game = get_game(game)
    require_solvable(game)
    positions = read_positions(game, boards, grids)
    distinct, numbers = np.unique(positions.grids, axis=0, return_inverse=True)
    numbers = numbers.ravel()[positions.grid_index]  # [position]: its grid among the distinct ones

    # The grids are solved a part at a time, so that their solutions fit the memory.
    size = min(len(distinct), grids_that_fit(game, _BYTES_HELD))
    held = GridBatch(game, np.empty((size, game.cells, 3)))  # each part takes the last one's place
    firsts = np.arange(0, len(distinct), size)
    order = np.argsort(numbers)
    rows_of_parts = np.split(order, np.searchsorted(numbers[order], firsts[1:]))
    values = np.empty((len(positions), game.cells))
    for first, rows in zip(firsts, rows_of_parts, strict=True):
        part = distinct[first : first + size]
        held.grids[: len(part)] = part
        held.changed(np.arange(size))
        values[rows] = label(held, positions.states[rows], numbers[rows] - first)
    return values
