"""What every rule set provides, and the bit tables of a 3×3 board.

A set of cells is a 9-bit integer. A state is always seen by the player to move.
"""

from typing import Protocol, Self

import numpy as np

from ptt_env.arrays import Ints

GOOD, NEUTRAL, BAD = range(3)  # an outcome is also its column in a grid
OUTCOMES = ("good", "neutral", "bad")
LIVE, WON, LOST, TIED = range(4)  # a result, for the player to move

LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
FULL = 0b111_111_111

_SETS = np.arange(FULL + 1)
BITS = _SETS[:, None] >> np.arange(9) & 1  # [cells, cell]: 1 if the set holds it
LINE_SETS = np.array([sum(1 << cell for cell in line) for line in LINES])
HAS_LINE = (_SETS[:, None] & LINE_SETS == LINE_SETS).any(axis=1)
COUNT = BITS.sum(axis=1)
NTH = np.argsort(-BITS, axis=1, kind="stable")  # [cells, n]: the set's nth cell
TERNARY = BITS @ 3 ** np.arange(9)


class State(Protocol):
    """A position: an immutable tuple of integers, made of one or more 3×3 boards.

    Action `9 * board + cell` is legal if the game is live, the board is in play and the cell empty.
    """

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> int: ...

    def load(self, row: Ints) -> Self:
        """The state of this kind whose fields are in `row`."""

    def boards(self) -> int:
        """How many 3×3 boards there are."""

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
