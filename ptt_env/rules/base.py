"""What every rule set provides, and the bit tables of a 3×3 board.

A set of cells is an integer with a bit for each cell. A state is always seen by the player to move.
"""

from typing import Protocol, Self

import numpy as np

from ptt_support.arrays import Ints

GOOD, NEUTRAL, BAD = range(3)  # an outcome is also its column in a grid
OUTCOMES = ("good", "neutral", "bad")
LIVE, WON, LOST, TIED = range(4)  # a result, for the player to move

LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
FULL = 0b111_111_111
MOST_BOARD_CELLS = 18  # a larger board's sets are looked up in the tables below as two halves

_SETS = np.arange(FULL + 1)
BITS = _SETS[:, None] >> np.arange(9) & 1  # [cells, cell]: 1 if the set holds it
LINE_SETS = np.array([sum(1 << cell for cell in line) for line in LINES])
HAS_LINE = ((_SETS[:, None] & LINE_SETS) == LINE_SETS).any(axis=1)
COUNT = BITS.sum(axis=1)  # [cells]: how many the set holds
NTH = np.argsort(-BITS, axis=1, kind="stable")  # [cells, n]: the set's nth cell
TERNARY = BITS @ 3 ** np.arange(9)  # [cells]: the set's bits, read as digits in base 3


class State(Protocol):
    """A position: an immutable tuple of integers, made of one or more boards.

    Action `board_cells() * board + cell` is legal if the game is live, the board is in play and the
    cell is empty. The methods are compiled by numba, so they keep to integers and NumPy tables.
    """

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> int: ...

    def load(self, row: Ints) -> Self:
        """The state of this kind whose fields are in `row`."""

    def boards(self) -> int:
        """How many boards there are."""

    def board_cells(self) -> int:
        """How many cells each board has, at most MOST_BOARD_CELLS."""

    def marks(self, board: int) -> tuple[int, int]:
        """The mover's and the opponent's cells on one board."""

    def in_play(self) -> int:
        """The set of boards that the mover may pick from, if the game is live."""

    def play(self, action: int, outcome: int) -> Self:
        """The state after a legal move with this outcome, seen by the next player."""

    def turned(self) -> Self:
        """The same position, seen by the other player."""

    def result(self) -> int:
        """LIVE, WON, LOST or TIED."""


class NestedState(State, Protocol):
    """A position with several boards."""

    def sent(self, boards: int) -> Self:
        """The same marks, with the mover sent to this set of one board, or to none."""
