"""The description of a game, and boards as people write them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np

from ptt_env.games.drawing import Cells, Drawing
from ptt_env.rules.base import BAD, GOOD, LIVE, LOST, TIED, WON, NestedState, State
from ptt_env.rules.moves import write_board, write_legal
from ptt_support.arrays import Bools, Bytes
from ptt_support.errors import PttError, brief

STANDARD = "standard"

_ENDINGS = {WON: "x has a line", LOST: "o has a line", TIED: "it is a tie"}
_WHERE_HIDDEN = "its Gymnasium env does, and so do ptt exact, ptt check and ptt bench"


@dataclass(frozen=True, kw_only=True)
class Game:
    """All that other code may know of a game. Its name and its rule identify it."""

    name: str
    cells: int
    has_odds: bool
    start: State = field(repr=False)
    drawing: Drawing = field(repr=False)
    lines: tuple[Cells, ...] = field(repr=False)  # of the drawing's squares
    symmetries: tuple[Cells, ...] = field(repr=False, compare=False)
    rule: str = STANDARD  # tells the variants of one game apart
    counterpart: str | None = None  # the same game with odds, or without them
    solver: str | None = None  # "module:Class", imported when it is needed
    benchmark: Path | None = field(default=None, repr=False)  # grids as an .npy of twentieths
    env_id: str | None = None
    openings: int = 0  # random plies that start a tournament's games, lest they all repeat
    search_depths: tuple[int, int] = (3, 5)  # turns that a full search sees quickly, and at most
    references: tuple[str, ...] = field(default=(), repr=False)  # agents, as a scoreboard's lines
    match_length: int = 0  # if the odds are hidden, the games on each grid against a blind opponent

    @property
    def hides_odds(self) -> bool:
        return self.match_length > 0

    def require_open_odds(self, what: str) -> None:
        if self.hides_odds:
            raise PttError(f"{what} does not play {self}, whose odds are hidden; {_WHERE_HIDDEN}")

    def require_choice_of_opponent(self) -> None:
        """For a caller that was given an opponent."""
        if self.hides_odds:
            raise PttError(f"the opponent of {self} is part of its rules, and cannot be chosen")

    @property
    def solvable(self) -> bool:
        return self.solver is not None

    def __str__(self) -> str:
        return self.name

    def marks(self, state: State) -> Bytes:
        """+1 for the mover's cells, −1 for the opponent's and 0 for empty ones."""
        marks = np.empty(self.cells, np.int8)
        write_board(state, marks)
        return marks

    def legal(self, state: State) -> Bools:
        legal = np.empty(self.cells, np.int8)
        write_legal(state, legal)
        return legal.view(np.bool_)

    def move_name(self, action: int) -> str:
        """An action as people count."""
        if not self.drawing.nested:
            return f"cell {action + 1}"
        board, cell = divmod(action, self.drawing.squares)
        return f"board {board + 1}, cell {cell + 1}"

    def forced_board(self, state: State) -> int | None:
        """The one board of several that the mover must play in, if there is one."""
        boards = int(state.in_play())  # a bit for each
        if self.drawing.nested and boards.bit_count() == 1:
            return boards.bit_length() - 1
        return None

    def line_of(self, player: str, squares: str) -> Cells:
        """The first line that this player holds among squares written as text, or none."""
        for line in self.lines:
            if all(squares[square] == player for square in line):
                return line
        return ()

    def split_boards(self, marks: str) -> list[str]:
        size = self.drawing.squares
        return [marks[first : first + size] for first in range(0, self.cells, size)]

    def read_board(self, board: Any) -> State:
        """The live state, x to move, of a board given as text or as an array of +1, −1 and 0.

        Text may hold spaces, `/` and `|`. On Ultimate, `@5` at its end says that x is sent to
        board 5; without it the move is free.
        """
        written = board if isinstance(board, str) else _as_text(board)
        text, is_sent, target = written.partition("@")
        symbols = [symbol for symbol in "".join(text.lower().split()) if symbol not in "/|"]
        where = f"board {brief(board, 100)}"
        for symbol in symbols:
            if symbol not in "xo.":
                raise PttError(f"{where} has {symbol!r}; write each cell as x, o or .")
        if len(symbols) != self.cells:
            raise PttError(f"{where} has {len(symbols)} cells, but {self} has {self.cells}")
        state = self.start
        for action, symbol in enumerate(symbols):
            if symbol != ".":
                state = state.play(action, GOOD if symbol == "x" else BAD).turned()
        boards = self.split_boards("".join(symbols))
        if any(self.line_of("x", marks) and self.line_of("o", marks) for marks in boards):
            raise PttError(f"{where} cannot arise: x and o both have a line on one board")
        if state.result() != LIVE:
            raise PttError(f"{where} is already over: {_ENDINGS[state.result()]}")
        numbers = [str(n + 1) for n in range(len(boards))] if self.drawing.nested else []
        if is_sent and target.strip() not in numbers:
            raise PttError(f"{where}: only on Ultimate may @1 to @9 name the board in play")
        if self.drawing.nested:
            sent_to = 1 << (int(target) - 1) if is_sent else 0
            return cast(NestedState, state).sent(sent_to)
        return state

    def write_board(self, state: State) -> str:
        """The text that `read_board` reads back as this state."""
        text = board_text(self.marks(state))
        forced = self.forced_board(state)
        return text if forced is None else f"{text}@{forced + 1}"


def board_text(marks: Bytes) -> str:
    return "".join(".xo"[mark] for mark in marks)


def _as_text(board: Any) -> str:
    try:
        marks = np.asarray(board).ravel()
        if np.isin(marks, (-1, 0, 1)).all():
            return board_text(marks.astype(np.int8))
    except (ValueError, TypeError):
        pass
    raise PttError(f"a board is text of x, o and . or an array of 1, -1 and 0, not {brief(board)}")
