"""The vector code that writes observations, on boards whose size is known only at run time."""

from typing import NamedTuple

import numpy as np
import pytest

from ptt_env.rules.moves import write_planes
from ptt_support.compiled import kernel


class Sized(NamedTuple):
    mine: int
    theirs: int
    cells: int

    def board_cells(self):
        return self.cells

    def marks(self, board):
        return self.mine, self.theirs


@kernel
def compiled(state, board, legal, grid, observation):
    write_planes(state, board, legal, grid, observation)


@pytest.mark.parametrize("write", [write_planes, compiled], ids=["plain", "compiled"])
@pytest.mark.parametrize("cells", [4, 9, 10, 16, 18])
def test_one_boards_cells_are_written_and_nothing_else(write, cells, rng):
    for _ in range(20):
        planes, grid = rng.integers(2, size=(cells, 3)), rng.random((3 * cells, 3))
        mine, theirs, legal = (2 ** np.arange(cells) @ planes).tolist()
        found, expected = np.full((2, 3, cells, 6), -1, np.float32)
        expected[1] = np.hstack([planes, grid[cells : 2 * cells]])
        write(Sized(mine, theirs, cells), 1, legal, grid, found.ravel())
        np.testing.assert_array_equal(found, expected)
