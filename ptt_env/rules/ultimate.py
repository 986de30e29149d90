"""Ultimate tic-tac-toe: nine small boards that form a large one."""

from typing import NamedTuple

from ptt_env.rules.base import BAD, FULL, GOOD, HAS_LINE, LIVE, LOST, TIED, WON
from ptt_support.arrays import Ints

LOW = 45  # 81 cells do not fit one integer: the first five boards are `low`, the rest `high`


class Ultimate(NamedTuple):
    mine_low: int
    mine_high: int
    theirs_low: int
    theirs_high: int
    my_boards: int
    their_boards: int
    closed: int  # boards that are won or full
    sent_to: int  # the set that holds the board the last move points at, or no board
    sends: int  # 1 under the standard rule, 0 under the free rule

    def load(self, row: Ints) -> "Ultimate":
        return Ultimate(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8])

    def boards(self) -> int:
        return 9

    def board_cells(self) -> int:
        return 9

    def marks(self, board: int) -> tuple[int, int]:
        first = 9 * board
        if first < LOW:
            return self.mine_low >> first & FULL, self.theirs_low >> first & FULL
        first -= LOW
        return self.mine_high >> first & FULL, self.theirs_high >> first & FULL

    def in_play(self) -> int:
        still_open = FULL & ~self.closed
        return (self.sent_to & still_open) or still_open

    def sent(self, boards: int) -> "Ultimate":
        return Ultimate(
            self.mine_low,
            self.mine_high,
            self.theirs_low,
            self.theirs_high,
            self.my_boards,
            self.their_boards,
            self.closed,
            boards * self.sends,
            self.sends,
        )

    def play(self, action: int, outcome: int) -> "Ultimate":
        board, cell = action // 9, action % 9
        good, bad = int(outcome == GOOD), int(outcome == BAD)
        low, high = (1 << action, 0) if action < LOW else (0, 1 << (action - LOW))
        mine, theirs = self.marks(board)
        mine |= good << cell
        theirs |= bad << cell
        won = int(HAS_LINE[mine])
        lost = int(HAS_LINE[theirs])
        full = int(mine | theirs == FULL)
        return Ultimate(
            self.mine_low | good * low,
            self.mine_high | good * high,
            self.theirs_low | bad * low,
            self.theirs_high | bad * high,
            self.my_boards | won << board,
            self.their_boards | lost << board,
            self.closed | (won | lost | full) << board,
            self.sends << cell,
            self.sends,
        ).turned()

    def turned(self) -> "Ultimate":
        return Ultimate(
            self.theirs_low,
            self.theirs_high,
            self.mine_low,
            self.mine_high,
            self.their_boards,
            self.my_boards,
            self.closed,
            self.sent_to,
            self.sends,
        )

    def result(self) -> int:
        if HAS_LINE[self.my_boards]:
            return WON
        if HAS_LINE[self.their_boards]:
            return LOST
        return TIED if self.closed == FULL else LIVE
