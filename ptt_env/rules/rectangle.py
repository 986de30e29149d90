"""Some number in a row, on one board of any shape with up to 16 cells.

The shape is part of the state, so that one compiled kernel serves every such board.
"""

from typing import NamedTuple

from ptt_env.rules.base import BAD, GOOD, LIVE, LOST, TIED, WON
from ptt_support.arrays import Ints
from ptt_support.compiled import inline

MOST_RECTANGLE_CELLS = 16

_MY_LINE, _THEIR_LINE = 1, 2


class Rectangle(NamedTuple):
    mine: int
    theirs: int
    lines: int  # who has one; kept, since finding a line costs more than the rest of a move
    shape: int  # a byte each for the cells, the columns and a line's length
    starts: int  # for each of the four directions, 16 bits: the cells where a line can start

    def load(self, row: Ints) -> "Rectangle":
        return Rectangle(row[0], row[1], row[2], self.shape, self.starts)

    def boards(self) -> int:
        return 1

    def board_cells(self) -> int:
        return self.shape & 0xFF

    def marks(self, board: int) -> tuple[int, int]:
        return self.mine, self.theirs

    def in_play(self) -> int:
        return 1

    def play(self, action: int, outcome: int) -> "Rectangle":
        good, bad = int(outcome == GOOD), int(outcome == BAD)
        mine = self.mine | good << action
        theirs = self.theirs | bad << action
        made = _has_line(mine if good else theirs, self.shape, self.starts)
        lines = self.lines | made * (_MY_LINE if good else _THEIR_LINE)
        return Rectangle(mine, theirs, lines, self.shape, self.starts).turned()

    def turned(self) -> "Rectangle":
        lines = self.lines >> 1 | (self.lines & 1) << 1  # the two bits change places
        return Rectangle(self.theirs, self.mine, lines, self.shape, self.starts)

    def result(self) -> int:
        if self.lines:
            return WON if self.lines & _MY_LINE else LOST
        all_cells = (1 << self.board_cells()) - 1
        return TIED if self.mine | self.theirs == all_cells else LIVE


@inline
def _strides(columns: int) -> tuple[int, int, int, int]:
    """From one cell of a line to the next: across, down, and along the two diagonals."""
    return 1, columns, columns + 1, columns - 1


@inline
def _has_line(marks: int, shape: int, starts: int) -> int:
    """Shifting the marks back along a direction, step by step, leaves the starts of its lines."""
    across, down, falling, rising = _strides(shape >> 8 & 0xFF)
    starts_across = marks & starts
    starts_down = marks & (starts >> 16)
    starts_falling = marks & (starts >> 32)
    starts_rising = marks & (starts >> 48)
    for step in range(1, shape >> 16):
        starts_across &= marks >> (step * across)
        starts_down &= marks >> (step * down)
        starts_falling &= marks >> (step * falling)
        starts_rising &= marks >> (step * rising)
    return int((starts_across | starts_down | starts_falling | starts_rising) != 0)


def empty_rectangle(rows: int, columns: int, length: int) -> Rectangle:
    cells = rows * columns
    starts = 0
    for direction, (down, across) in enumerate(((0, 1), (1, 0), (1, 1), (1, -1))):
        for cell in range(cells):
            row, column = divmod(cell, columns)
            last_row = row + (length - 1) * down
            last_column = column + (length - 1) * across
            if last_row < rows and 0 <= last_column < columns:
                starts |= 1 << (16 * direction + cell)
    shape = cells | columns << 8 | length << 16
    return Rectangle(0, 0, 0, shape, starts)
