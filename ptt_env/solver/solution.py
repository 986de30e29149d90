"""`solve`, the public face of the solver."""

from typing import Any

import numpy as np

from ptt_env.games import Game, get_game
from ptt_env.grids.check import check_grids
from ptt_env.solver.base import best_moves, require_solvable
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.settings import read_count


class Solution:
    """Scores under best play by both, for x to move on a board given as text or as an array.

    The board is empty by default. If a pool was solved, every answer gains a first axis with one
    entry a grid.
    """

    def __init__(self, game: Game, grids: Floats, workers: int) -> None:
        self._game, self._shape = game, grids.shape[:-2]
        self._batch = GridBatch(game, grids.reshape(-1, game.cells, 3))
        self._batch.tables(np.arange(len(self._batch)), workers=workers)

    def value(self, board: Any = None) -> Any:
        """x's score."""
        values = np.nanmax(self.moves(board), axis=-1)
        return values if self._shape else float(values)

    def moves(self, board: Any = None) -> Floats:
        """x's score after each action; NaN where the cell is taken."""
        return self._move_values(board).reshape(*self._shape, -1)

    def policy(self, board: Any = None) -> Floats:
        """Equal probabilities for the best actions."""
        return best_moves(self._move_values(board)).reshape(*self._shape, -1)

    def _move_values(self, board: Any) -> Floats:
        state = self._game.start if board is None else self._game.read_board(board)
        states = np.tile(np.array(state, np.int64), (len(self._batch), 1))
        return self._batch.move_values(states, np.arange(len(states)))


def solve(grids: Any, *, workers: int = 1, game: str = "probabilistic") -> Solution:
    """Solve one grid, shape (cells, 3), or a pool, shape (k, cells, 3), on `workers` threads."""
    workers, solved = read_count(workers, "workers"), get_game(game)
    if workers < 1:
        raise PttError(f"workers must be at least 1, not {workers}")
    require_solvable(solved)
    return Solution(solved, check_grids(grids, cells=solved.cells), workers)
