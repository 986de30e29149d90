"""`solve`, the public face of the solver."""

from typing import Any

import numpy as np

from ptt_env.arrays import Floats
from ptt_env.errors import PttError
from ptt_env.games import get_game
from ptt_env.grids.batch import GridBatch
from ptt_env.grids.check import check_grids
from ptt_env.options import read_count
from ptt_env.positions import Positions
from ptt_env.solver.graph import board_number, graph
from ptt_env.solver.greedy import best_moves, move_values

EMPTY = "." * 9


class Solution:
    """Scores under best play by both, for x to move on a board given as text or as an array.

    If a pool was solved, every answer gains a first axis with one entry a grid.
    """

    def __init__(self, grids: Floats, workers: int) -> None:
        self._shape = grids.shape[:-2]
        self._odds = GridBatch(grids.reshape(-1, 9, 3))
        self._rows = np.arange(len(self._odds.grids))
        self._values = self._odds.values(self._rows, workers=workers)

    def value(self, board: Any = EMPTY) -> Any:
        """x's score."""
        values = self._values[:, board_number(graph(), self._positions(board).states[0])]
        return values.copy() if self._shape else float(values[0])

    def moves(self, board: Any = EMPTY) -> Floats:
        """x's score after each of the nine actions; NaN where the cell is taken."""
        return move_values(self._positions(board), self._values).reshape(*self._shape, 9)

    def policy(self, board: Any = EMPTY) -> Floats:
        """Equal probabilities for the best actions."""
        return best_moves(self._positions(board), self._values).reshape(*self._shape, 9)

    def _positions(self, board: Any) -> Positions:
        game = get_game("probabilistic")
        states = np.tile(np.array(game.read_board(board), np.int64), (len(self._rows), 1))
        return Positions(game, states, self._odds, self._rows)


def solve(grids: Any, *, workers: int = 1) -> Solution:
    """Solve one 3×3 grid, shape (9, 3), or a pool, shape (k, 9, 3), on `workers` threads."""
    workers = read_count(workers, "workers")
    if workers < 1:
        raise PttError(f"workers must be at least 1, not {workers}")
    return Solution(check_grids(grids, cells=9), workers)
