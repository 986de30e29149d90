"""The default evaluation of a live position, after Zangrillo and Mele, "Ultimate Tic Tac Toe"."""

import functools

import numpy as np

from ptt_env.games import Game
from ptt_env.games.built_in import ULTIMATE
from ptt_env.rules.base import BITS, FULL, HAS_LINE, State
from ptt_support.arrays import Ints
from ptt_support.compiled import inline

FINISHED = 500.0  # a won game, and the bound on any evaluation
WON_BOARD = 14  # their slides have 12, but the open board x.xxx..x. scores 13

_HALF = 9  # the cells that one look-up covers


@functools.cache
def weight_sums(game: Game) -> Ints:
    """`[half, cells]`: the weight of a set of cells in the first or the second nine of a board.

    On 3×3 an edge weighs 1, a corner 3 and the centre 5. On any board, a cell weighs 1 if it lies
    on the fewest lines, and 2 more for each further line.
    """
    lines = np.bincount([at for line in game.lines for at in line], minlength=game.drawing.squares)
    weights = np.zeros(2 * _HALF, np.int64)
    weights[: len(lines)] = 1 + 2 * (lines - lines.min())
    return weights.reshape(2, _HALF) @ BITS.T


_SUMS = weight_sums(ULTIMATE)[0]  # as a constant, it lets the loop over nine boards be unrolled


@inline
def evaluate(state: State, sums: Ints) -> float:
    if state.boards() == 1:
        mine, theirs = state.marks(0)
        worth = sums[0, mine & FULL] - sums[0, theirs & FULL]
        if state.board_cells() > _HALF:
            worth += sums[1, mine >> _HALF] - sums[1, theirs >> _HALF]
        return float(worth)
    total = 0
    for board in range(state.boards()):
        mine, theirs = state.marks(board)
        closed = HAS_LINE[mine] | HAS_LINE[theirs] | (mine | theirs == FULL)
        owned = WON_BOARD * (int(HAS_LINE[mine]) - int(HAS_LINE[theirs]))
        total += (owned if closed else _SUMS[mine] - _SUMS[theirs]) * _SUMS[1 << board]
    return float(total)
