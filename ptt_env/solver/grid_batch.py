"""A batch of grids that owns its solution."""

from typing import Any

import numpy as np

from ptt_env.games import Game
from ptt_env.solver.base import solver_of
from ptt_support.arrays import Floats, Ints, aligned_empty
from ptt_support.errors import PttError
from ptt_support.memory import free_memory, require_memory
from ptt_support.threads import cores


def solution_bytes(game: Game) -> int:
    return 8 * solver_of(game).table_size


def grids_that_fit(game: Game, size: int) -> int:
    """How many solutions take no more than this many bytes, but at least one."""
    return max(1, size // solution_bytes(game))


class GridBatch:
    """Checked grids, shape (G, cells, 3). Each is solved when its values are first asked for.

    That uses up to `workers` threads, and with None all the cores.
    """

    def __init__(self, game: Game, grids: Floats, workers: int | None = 1) -> None:
        self.game = game
        self.grids = grids
        self.workers = workers
        self._solved = np.zeros(len(grids), np.bool_)
        self._tables: Floats | None = None

    def __len__(self) -> int:
        return len(self.grids)

    def tables(self, rows: Ints) -> Floats:
        """The solver's table of board values for each grid, valid at least for `rows`."""
        solver = solver_of(self.game)
        if self._tables is None:
            self.require_room()
            self._tables = aligned_empty(len(self), solver.table_size)
        wanted = np.zeros(len(self), np.bool_)
        wanted[rows] = True
        missing = np.flatnonzero(wanted & ~self._solved)
        if len(missing):
            self.workers = self.workers or cores()
            solver.solve(self.grids, missing, self._tables, self.workers)
            self._solved[missing] = True
        return self._tables

    def move_values(self, states: Ints, grid_index: Ints) -> Floats:
        """The mover's score after each move under best play; NaN where it is illegal."""
        tables = self.tables(grid_index)
        return solver_of(self.game).move_values(states, self.grids, grid_index, tables)

    def starting_values(self) -> Floats:
        """The starter's score on each grid."""
        states = np.tile(np.array(self.game.start), (len(self), 1))
        return np.nanmax(self.move_values(states, np.arange(len(self))), axis=1)  # type: ignore[no-any-return]

    def require_room(self, advice: str = "") -> None:
        size = solution_bytes(self.game)
        each = f"{size / 1e6:,.0f} MB" if size > 1e7 else f"{size / 1e3:,.0f} KB"
        try:
            require_memory(len(self) * size, f"solving {len(self):,} grids at {each} each")
        except PttError as error:
            fit = free_memory() // size
            raise PttError(f"{error}; at most {fit:,} fit{advice}") from None

    def changed(self, rows: Ints) -> None:
        """Note that these rows of `grids` were overwritten."""
        self._solved[rows] = False

    def __reduce__(self) -> tuple[Any, ...]:
        # Solving again is quicker than copying the solution.
        return GridBatch, (self.game, self.grids)
