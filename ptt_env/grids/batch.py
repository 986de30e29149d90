"""A batch of grids that owns its solution."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ptt_env.arrays import Floats, Ints
from ptt_env.memory import require_memory
from ptt_env.solver.graph import BOARDS, graph

SOLUTION_BYTES = 8 * BOARDS
_ROWS_A_TASK = 128


class GridBatch:
    """Checked grids, shape (G, cells, 3). On 3×3 each is solved when first asked for."""

    def __init__(self, grids: Floats) -> None:
        self.grids = grids
        self._solved = np.zeros(len(grids), np.bool_)
        self._values: Floats | None = None

    def values(self, rows: Ints, *, workers: int = 1) -> Floats:
        """Each board's value under best play, shape (G, BOARDS), valid at least for `rows`."""
        if self._values is None:
            self.require_room()
            self._values = np.empty((len(self.grids), BOARDS))
        values = self._values
        wanted = np.zeros(len(self.grids), np.bool_)
        wanted[rows] = True
        missing = np.flatnonzero(wanted & ~self._solved)
        if len(missing):
            from ptt_env.solver.backward import solve_rows  # late, since it imports numba

            if workers == 1:
                solve_rows(self.grids, missing, values)
            else:
                graph()
                parts = np.split(missing, range(_ROWS_A_TASK, len(missing), _ROWS_A_TASK))
                with ThreadPoolExecutor(workers) as pool:
                    list(pool.map(lambda part: solve_rows(self.grids, part, values), parts))
            self._solved[missing] = True
        return values

    def require_room(self) -> None:
        count = len(self.grids)
        require_memory(count * SOLUTION_BYTES, f"solving {count:,} grids at 89 KB each")

    def changed(self, rows: Ints) -> None:
        """Note that these rows of `grids` were overwritten."""
        self._solved[rows] = False

    def __reduce__(self) -> tuple[Any, ...]:
        return GridBatch, (self.grids,)  # solving again is quicker than copying the solution
