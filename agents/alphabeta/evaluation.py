"""The default evaluation of a live position, after Zangrillo and Mele, "Ultimate Tic Tac Toe"."""

import numpy as np

from ptt_env.compiled import inline
from ptt_env.rules.base import BITS, FULL, HAS_LINE, State

FINISHED = 500.0  # a won game, and the bound on any evaluation
WON_BOARD = 14  # their slides have 12, but the open board x.xxx..x. scores 13

_WEIGHTS = np.array([3, 1, 3, 1, 5, 1, 3, 1, 3])
_SUMS = BITS @ _WEIGHTS


@inline
def evaluate(state: State) -> float:
    total = 0
    for board in range(state.boards()):
        mine, theirs = state.marks(board)
        closed = HAS_LINE[mine] | HAS_LINE[theirs] | (mine | theirs == FULL)
        owned = WON_BOARD * (int(HAS_LINE[mine]) - int(HAS_LINE[theirs]))
        worth = owned if closed else _SUMS[mine] - _SUMS[theirs]
        total += worth * (_WEIGHTS[board] if state.boards() > 1 else 1)
    return float(total)
