"""What a live position is worth to the mover."""

import functools
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ptt_env.games import Game
from ptt_env.games.built_in import ULTIMATE
from ptt_env.loading.user_code import load_member
from ptt_env.rules.base import BITS, FULL, HAS_LINE, State
from ptt_support.arrays import Bytes, Ints
from ptt_support.errors import PttError, brief, describe

FINISHED = 500.0  # a won game, and the bound on any evaluation
WON_BOARD = 14  # Zangrillo and Mele have 12, but the open board x.xxx..x. scores 13

_HALF = 9  # the cells that one look-up covers


class CellWeights(NamedTuple):
    """The default evaluation, after Zangrillo and Mele, "Ultimate Tic Tac Toe"."""

    sums: Ints  # [half, cells]: the weight of a set of cells in a board's first or second nine

    def evaluate(self, state: State) -> float:
        if state.boards() == 1:
            mine, theirs = state.marks(0)
            worth = self.sums[0, mine & FULL] - self.sums[0, theirs & FULL]
            if state.board_cells() > _HALF:
                worth += self.sums[1, mine >> _HALF] - self.sums[1, theirs >> _HALF]
            return float(worth)
        total = 0
        for board in range(state.boards()):
            mine, theirs = state.marks(board)
            closed = HAS_LINE[mine] | HAS_LINE[theirs] | (mine | theirs == FULL)
            owned = WON_BOARD * (int(HAS_LINE[mine]) - int(HAS_LINE[theirs]))
            total += (owned if closed else _SUMS[mine] - _SUMS[theirs]) * _SUMS[1 << board]
        return float(total)


@functools.cache
def cell_weights(game: Game) -> CellWeights:
    """A cell weighs 1 if it lies on the fewest lines, and 2 more for each further line.

    On 3×3 that is 1 for an edge, 3 for a corner and 5 for the centre.
    """
    lines = np.bincount([at for line in game.lines for at in line], minlength=game.drawing.squares)
    weights = np.zeros(2 * _HALF, np.int64)
    weights[: len(lines)] = 1 + 2 * (lines - lines.min())
    return CellWeights(weights.reshape(2, _HALF) @ BITS.T)


_SUMS = cell_weights(ULTIMATE).sums[0]  # as a constant, it lets the loop over boards be unrolled


def load_evaluation(given: Any) -> Callable[[Bytes], Any]:
    """A user's function, which may be given as `file.py:function` or `module:function`."""
    if isinstance(given, str):
        code, _, member = given.rpartition(":")
        if not code:
            raise PttError("write evaluation as file.py:function or module:function")
        given = load_member(code, member)
    if not callable(given):
        raise PttError(f"evaluation must be a function, not {brief(given)}")
    return given  # type: ignore[no-any-return]


class OwnEvaluation(NamedTuple):
    """A user's function of the board. A search that has one runs as plain Python."""

    function: Callable[[Bytes], Any]
    game: Game

    def evaluate(self, state: State) -> float:
        try:
            value = self.function(self.game.marks(state))
        except Exception as error:
            raise PttError(f"alphabeta: the evaluation raised {describe(error)}") from error
        if not isinstance(value, numbers.Real) or not abs(float(value)) <= FINISHED:
            raise PttError(f"alphabeta: an evaluation must lie within ±500, not {brief(value)}")
        return float(value)
