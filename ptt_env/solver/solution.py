"""`solve`, the public face of the solver."""

from typing import Any

import numpy as np

from ptt_env.games import Game, get_game
from ptt_env.games.boards import is_batch, read_boards
from ptt_env.grids.check import check_grids
from ptt_env.render.scene import Scene
from ptt_env.render.sketch import Sketch, value_notes
from ptt_env.rules.base import State
from ptt_env.solver.base import best_moves, require_solvable
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.memory import require_memory
from ptt_support.settings import read_count


class Solution:
    """Scores under best play by both, for x to move on a board given as text or as an array.

    The board is empty by default. If a pool was solved, every answer gains a first axis with one
    entry a grid. Given a list or an array of boards, it gains an axis for them after that.
    """

    def __init__(self, game: Game, grids: Floats, workers: int) -> None:
        self._game = game
        self._pool_shape = grids.shape[:-2]  # empty for a single grid
        self._batch = GridBatch(game, grids.reshape(-1, game.cells, 3), workers)
        self._batch.tables(np.arange(len(self._batch)))

    def value(self, board: Any = None) -> Any:
        """x's score."""
        values = np.fmax.reduce(self.moves(board), axis=-1)
        return values if values.ndim else float(values)

    def moves(self, board: Any = None) -> Floats:
        """x's score after each action; NaN where the cell is taken."""
        game = self._game
        if is_batch(game, board):
            states = read_boards(game, board)
            shape = (*self._pool_shape, len(states), game.cells)
        else:
            states = np.array([self._read(board)])
            shape = (*self._pool_shape, game.cells)
        grids = len(self._batch)
        require_memory(grids * len(states) * 8 * (game.cells + 8), f"values of shape {shape}")
        states_on_each_grid = np.tile(states, (grids, 1))
        grid_index = np.arange(grids).repeat(len(states))
        return self._batch.move_values(states_on_each_grid, grid_index).reshape(shape)

    def policy(self, board: Any = None) -> Floats:
        """Equal probabilities for the best actions."""
        values = self.moves(board)
        return best_moves(values.reshape(-1, self._game.cells)).reshape(values.shape)

    def draw(self, board: Any = None, grid: int = 0) -> Sketch:
        """One board with each move's value, as a picture in a notebook and as text elsewhere."""
        if not 0 <= read_count(grid, "grid") < len(self._batch):
            raise PttError(f"grid must be from 0 to {len(self._batch) - 1}, not {grid}")
        state = self._read(board)
        values = self._batch.move_values(np.array([state]), np.array([grid]))[0]
        return Sketch(Scene(self._game, state, self._batch.grids[grid]), value_notes(values))

    def _read(self, board: Any) -> State:
        return self._game.start if board is None else self._game.read_board(board)

    def _repr_png_(self) -> bytes:
        return self.draw()._repr_png_()


def solve(grids: Any, *, workers: int = 1, game: str = "probabilistic") -> Solution:
    """Solve one grid, shape (cells, 3), or a pool, shape (k, cells, 3), on `workers` threads."""
    workers = read_count(workers, "workers", low=1)
    solved = get_game(game)
    require_solvable(solved)
    return Solution(solved, check_grids(grids, cells=solved.cells), workers)
