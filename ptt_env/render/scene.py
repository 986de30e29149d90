"""Everything that a drawing of a position shows, in terms of x and o."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptt_env.arrays import Bools, Floats
from ptt_env.games import Game, board_text
from ptt_env.rules.base import BAD, FULL, HAS_LINE, LINES, LIVE, LOST, OUTCOMES, TIED, WON, State

OTHER = {"x": "o", "o": "x"}
TIE = "tie"


class Move(NamedTuple):
    player: str
    action: int
    outcome: int  # −1 for an illegal move

    def describe(self, game: Game) -> str:
        text = f"{self.player} played {game.move_name(self.action)}"
        if self.outcome < 0:
            return f"{text}: illegal"
        if not game.has_odds:
            return text
        gift = f", so {OTHER[self.player]} gets it" if self.outcome == BAD else ""
        return f"{text}: {OUTCOMES[self.outcome]}{gift}"


@dataclass(frozen=True, eq=False)
class Scene:
    game: Game
    state: State  # seen by x
    grid: Floats
    to_move: str = "x"
    moves: tuple[Move, ...] = ()  # the latest few, oldest first

    @property
    def marks(self) -> str:
        return board_text(self.game.marks(self.state))

    @property
    def winner(self) -> str | None:
        """x, o or TIE; None while the game goes on."""
        if self.moves and self.moves[-1].outcome < 0:
            return OTHER[self.moves[-1].player]
        return {LIVE: None, WON: "x", LOST: "o", TIED: TIE}[self.state.result()]

    @property
    def legal(self) -> Bools:
        return np.zeros(self.game.cells, np.bool_) if self.winner else self.game.legal(self.state)

    @property
    def owners(self) -> str:
        """The nine squares that decide the game: x, o, `.` if open, `-` for a drawn board."""
        if self.game.cells == 9:
            return self.marks
        return "".join(_owner(*self.state.marks(board)) for board in range(9))

    @property
    def winning_line(self) -> tuple[int, ...]:
        owners = self.owners
        lines = (line for line in LINES if {owners[at] for at in line} in ({"x"}, {"o"}))
        return next(lines, ())

    @property
    def status(self) -> str:
        if self.winner:
            return "It is a tie" if self.winner == TIE else f"{self.winner} wins"
        if self.game.cells == 9:
            return f"{self.to_move} to move"
        boards = int(self.state.in_play())
        where = f"board {boards.bit_length()}" if boards.bit_count() == 1 else "any open board"
        return f"{self.to_move} to move in {where}"

    def percents(self, cell: int) -> list[str]:
        return [f"{100 * chance:.0f}" for chance in self.grid[cell]]


def _owner(x: int, o: int) -> str:
    return "x" if HAS_LINE[x] else "o" if HAS_LINE[o] else "-" if x | o == FULL else "."
