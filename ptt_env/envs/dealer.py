"""The grids of a batch of games, and the copies of them that opponents are shown."""

from typing import Any

import numpy as np

from ptt_env.games import Game
from ptt_env.grids.source import grid_source
from ptt_env.positions.base import Positions
from ptt_env.positions.labels import label
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats, Ints

SHARED_POOL = 4096  # a larger pool is dealt by copying, lest all of it be solved and kept


class Dealer:
    """`grids` has a row for each game, which every deal overwrites, and then the shared pool."""

    def __init__(self, game: Game, grid: Any, count: int, threads: int | None) -> None:
        self.source = grid_source(game, grid)
        self.count = count
        pool = self.source.pool
        shared = pool if pool is not None and len(pool) <= SHARED_POOL else ()
        self.pool_size = len(shared)
        self.in_kernel = bool(self.source.sampler or self.pool_size)  # or else Python deals
        self.grids = np.zeros((count + self.pool_size, game.cells, 3))
        self.grids[count:] = np.reshape(shared, (-1, game.cells, 3))
        self.grid_batch = GridBatch(game, self.grids, threads)
        self._pool = GridBatch(game, self.grids[count:].copy(), threads)

    def require_room_for_solutions(self) -> None:
        advice = ", so use fewer envs, or a pool of at most that many grids, which all envs share"
        to_solve = self._pool if self.pool_size else self.grid_batch
        to_solve.require_room(advice)

    def positions(self, states: Ints, rows: Ints) -> Positions:
        """Positions on these rows of the grids, which no later deal will change."""
        if self._in_pool(rows):
            return Positions(states, self._pool, rows - self.count)
        return Positions(states, _Copies(self.grid_batch, rows), np.arange(len(rows)))

    def label(self, states: Ints, rows: Ints) -> Floats:
        """The value of every move, from the solutions that opponents use."""
        if self._in_pool(rows):
            return label(self._pool, states, rows - self.count)
        return label(self.grid_batch, states, rows)

    def _in_pool(self, rows: Ints) -> bool:
        return bool(self.pool_size and rows.min() >= self.count)


class _Copies(GridBatch):
    """Some rows of another batch. They share its solutions for as long as it holds their grids."""

    def __init__(self, original: GridBatch, rows: Ints) -> None:
        super().__init__(original.game, original.grids.take(rows, axis=0))
        self._original = original
        self._rows = rows

    def move_values(self, states: Ints, grid_index: Ints) -> Floats:
        rows = self._rows[grid_index]
        if np.array_equal(self._original.grids[rows], self.grids[grid_index]):
            return self._original.move_values(states, rows)
        return super().move_values(states, grid_index)
