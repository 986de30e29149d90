"""Tic-tac-toe on one 3×3 board."""

from typing import NamedTuple

from ptt_env.rules.base import BAD, FULL, GOOD, HAS_LINE, LIVE, LOST, TIED, WON
from ptt_support.arrays import Ints


class Small(NamedTuple):
    mine: int
    theirs: int

    def load(self, row: Ints) -> "Small":
        return Small(row[0], row[1])

    def boards(self) -> int:
        return 1

    def board_cells(self) -> int:
        return 9

    def marks(self, board: int) -> tuple[int, int]:
        return self.mine, self.theirs

    def in_play(self) -> int:
        return 1

    def play(self, action: int, outcome: int) -> "Small":
        mine = self.mine | int(outcome == GOOD) << action
        theirs = self.theirs | int(outcome == BAD) << action
        return Small(theirs, mine)

    def turned(self) -> "Small":
        return Small(self.theirs, self.mine)

    def result(self) -> int:
        if HAS_LINE[self.mine]:
            return WON
        if HAS_LINE[self.theirs]:
            return LOST
        return TIED if self.mine | self.theirs == FULL else LIVE
