"""The four games, and boards as people write them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ptt_env.arrays import Bools, Bytes
from ptt_env.errors import PttError, brief, unknown
from ptt_env.rules.base import BAD, GOOD, HAS_LINE, LIVE, LOST, NEUTRAL, TIED, WON, State
from ptt_env.rules.moves import write_board, write_legal
from ptt_env.rules.small import Small
from ptt_env.rules.ultimate import Ultimate

ENV_IDS = {
    "probabilistic": "ptt/ProbabilisticTicTacToe-v0",
    "classic": "ptt/TicTacToe-v0",
    "ultimate": "ptt/UltimateTicTacToe-v0",
    "probabilistic-ultimate": "ptt/ProbabilisticUltimateTicTacToe-v0",
}
ALL_GAMES = tuple(ENV_IDS)
SMALL_GAMES = ("probabilistic", "classic")
RULES = ("standard", "free")

_MARKS = {"x": 1, "o": -1, ".": 0}
_ENDINGS = {WON: "x has a line", LOST: "o has a line", TIED: "it is a tie"}


@dataclass(frozen=True)
class Game:
    name: str
    rule: str
    cells: int
    has_odds: bool
    start: State

    @property
    def solvable(self) -> bool:
        return self.name in SMALL_GAMES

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
        if self.cells == 9:
            return f"cell {action + 1}"
        return f"board {action // 9 + 1}, cell {action % 9 + 1}"

    def read_board(self, board: Any) -> State:
        """The live state, x to move, of a board given as text or as an array of +1, −1 and 0.

        Text may hold spaces, `/` and `|`. On Ultimate, `@5` at its end says that x is sent to
        board 5; without it the move is free.
        """
        text, at, target = (board if isinstance(board, str) else _as_text(board)).partition("@")
        symbols = [symbol for symbol in "".join(text.lower().split()) if symbol not in "/|"]
        where = f"board {brief(board, 100)}"
        for symbol in symbols:
            if symbol not in _MARKS:
                raise PttError(f"{where} has {symbol!r}; write each cell as x, o or .")
        if len(symbols) != self.cells:
            raise PttError(f"{where} has {len(symbols)} cells, but {self} has {self.cells}")
        state = self.start
        for action, symbol in enumerate(symbols):
            if symbol != ".":
                state = state.play(action, GOOD if symbol == "x" else BAD).turned()
        if any(HAS_LINE[list(state.marks(small))].all() for small in range(state.boards())):
            raise PttError(f"{where} cannot arise: x and o both have a line on one board")
        if state.result() != LIVE:
            raise PttError(f"{where} is already over: {_ENDINGS[state.result()]}")
        if isinstance(state, Ultimate):
            state = state._replace(sent_to=0)
        if at:
            if self.cells == 9 or target.strip() not in set("123456789"):
                raise PttError(f"{where}: only on Ultimate may @1 to @9 name the board in play")
            state = state.play(int(target) - 1, NEUTRAL).turned()
        return state

    def write_board(self, state: State) -> str:
        """The text that `read_board` reads back as this state."""
        text = board_text(self.marks(state))
        boards = int(state.in_play())
        return (
            f"{text}@{boards.bit_length()}" if self.cells > 9 and boards.bit_count() == 1 else text
        )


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


def get_game(name: "str | Game", rule: str = "standard") -> Game:
    if isinstance(name, Game):
        return name
    if name not in ALL_GAMES:
        raise unknown("game", name, ALL_GAMES)
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    has_odds = name.startswith("probabilistic")
    if name not in SMALL_GAMES:
        start = Ultimate(0, 0, 0, 0, 0, 0, 0, 0, sends=int(rule == "standard"))
        return Game(name, rule, 81, has_odds, start)
    if rule != "standard":
        raise PttError(f"rule {rule!r} is for the Ultimate games, not for {name}")
    return Game(name, rule, 9, has_odds, Small(0, 0))
