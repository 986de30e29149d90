"""The nodes of a search tree, in arrays that a kernel fills."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ptt_env.rules.base import State
from ptt_env.rules.dice import below
from ptt_env.rules.moves import count_moves, nth_move
from ptt_support.arrays import Ints, Stream
from ptt_support.compiled import inline

# A node is a run of rows, one for each move. Columns 0 to 2 hold each outcome's child, as its
# first row. A node's first row also counts its visits. Two columns are left to the search.
ACTION, VISITS, NODE_VISITS, SPARE = range(3, 7)
COLUMNS = SPARE + 2
UNSEEN = 0  # a child that no descent has reached


class Tree(NamedTuple):
    rows: NDArray[np.int32]
    path: Ints  # [step]: what the search notes of the latest descent
    stream: Stream
    exploration: float
    has_odds: bool


@inline
def expand(tree: Tree, state: State, first: int) -> int:
    """Give a state its rows, shuffled so that no move is favoured by being tried first."""
    count = count_moves(state)
    for n in range(count):
        for column in range(COLUMNS):
            tree.rows[first + n, column] = 0
        other = first + below(tree.stream, n + 1)
        tree.rows[first + n, ACTION] = tree.rows[other, ACTION]
        tree.rows[other, ACTION] = nth_move(state, n)
    return first + count
