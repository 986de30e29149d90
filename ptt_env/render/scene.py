"""Everything that a drawing of a position shows, in terms of x and o."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptt_env.games import Game
from ptt_env.games.game import board_text
from ptt_env.rules.base import BAD, GOOD, LIVE, LOST, OUTCOMES, TIED, WON, State
from ptt_support.arrays import Bools, Floats

OTHER = {"x": "o", "o": "x"}
TIE = "tie"
_ROUNDING_ERROR = 1e-9


def whole_percent(chance: float) -> str:
    """A chance in percent. Only what is certain shows as 100, and what is impossible as 0."""
    text = f"{100 * chance:.0f}"
    if _ROUNDING_ERROR < chance < 1 - _ROUNDING_ERROR:
        return {"0": "<1", "100": ">99"}.get(text, text)
    return text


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
    legend = "odds in %"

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
        """The squares that decide the game: x, o, `.` if open, `-` for a drawn board."""
        if not self.game.drawing.nested:
            return self.marks
        return "".join(map(self._owner, self.game.split_boards(self.marks)))

    def _owner(self, marks: str) -> str:
        for player in "xo":
            if self.game.line_of(player, marks):
                return player
        return "." if "." in marks else "-"

    @property
    def winning_line(self) -> tuple[int, ...]:
        owners = self.owners
        return self.game.line_of("x", owners) or self.game.line_of("o", owners)

    @property
    def status(self) -> str:
        if self.winner:
            return "It is a tie" if self.winner == TIE else f"{self.winner} wins"
        if not self.game.drawing.nested:
            return f"{self.to_move} to move"
        forced = self.game.forced_board(self.state)
        where = "any open board" if forced is None else f"board {forced + 1}"
        return f"{self.to_move} to move in {where}"

    def figures(self, cell: int) -> list[str]:
        return [whole_percent(chance) for chance in self.grid[cell]]

    def headline(self, cell: int) -> str:
        return f"{self.figures(cell)[0]}%"

    def shares(self, cell: int) -> Floats:
        return self.grid[cell]  # type: ignore[no-any-return]

    @property
    def events(self) -> list[str]:
        return [move.describe(self.game) for move in self.moves]


@dataclass(frozen=True, eq=False)
class MatchScene(Scene):
    """A game whose odds are hidden. Its `grid` holds the counts of the draws in their place."""

    legend = "draws so far"

    number: int = 0  # of the game in its match, from 1, if that is known
    last_winner: str | None = None  # of the game before, if that has just ended

    def figures(self, cell: int) -> list[str]:
        return [str(count) for count in self.grid[cell]]

    def headline(self, cell: int) -> str:
        return f"{self.grid[cell, GOOD]}/{self.grid[cell].sum()}"

    def shares(self, cell: int) -> Floats:
        return self.grid[cell] / max(self.grid[cell].sum(), 1)  # type: ignore[no-any-return]

    @property
    def status(self) -> str:
        return f"Game {self.number}: {super().status}" if self.number else super().status

    @property
    def events(self) -> list[str]:
        if self.last_winner is None:
            return super().events
        result = "was a tie" if self.last_winner == TIE else f"was won by {self.last_winner}"
        return [f"Game {self.number - 1} {result}", *super().events]
