"""What follows from any rule set: legal moves and observations."""

import numpy as np

from ptt_env.arrays import Bytes, Floats, Floats32, Ints, Stream
from ptt_env.compiled import inline
from ptt_env.dice import below
from ptt_env.rules.base import BITS, COUNT, FULL, LIVE, NTH, TERNARY, State

FEATURES = 6  # of a cell in an observation: mine, theirs, legal, good, neutral, bad
BOARD_INDICES = 3**9

_FLOAT_BITS = BITS.astype(np.float32)
_BYTE_BITS = BITS.astype(np.int8)


@inline
def store(state: State, row: Ints) -> None:
    for field in range(len(state)):
        row[field] = state[field]


@inline
def empty_cells(state: State, board: int) -> int:
    mine, theirs = state.marks(board)
    return FULL & ~(mine | theirs)


@inline
def legal_cells(state: State, board: int) -> int:
    playable = (state.result() == LIVE) & (state.in_play() >> board & 1 == 1)
    return empty_cells(state, board) if playable else 0


@inline
def is_legal(state: State, action: int) -> bool:
    return legal_cells(state, action // 9) >> action % 9 & 1 == 1


@inline
def count_moves(state: State) -> int:
    """How many moves a live state has."""
    boards, total = state.in_play(), 0
    while boards:
        total += COUNT[empty_cells(state, NTH[boards, 0])]
        boards &= boards - 1
    return total


@inline
def nth_move(state: State, n: int) -> int:
    """A live state's nth legal move, in the order of the actions."""
    boards = state.in_play()
    while True:
        board = NTH[boards, 0]
        cells = empty_cells(state, board)
        boards &= boards - 1
        if not boards or n < COUNT[cells]:
            return int(9 * board + NTH[cells, n])
        n -= COUNT[cells]


@inline
def random_move(state: State, stream: Stream) -> int:
    return nth_move(state, below(stream, count_moves(state)))


@inline
def board_index(state: State) -> int:
    """A 3×3 board as a base-3 number: digit i is cell i, with 0 empty, 1 mine and 2 theirs."""
    mine, theirs = state.marks(0)
    return int(TERNARY[mine] + 2 * TERNARY[theirs])


@inline
def write_legal(state: State, legal: Bytes) -> None:
    for board in range(state.boards()):
        cells = _BYTE_BITS[legal_cells(state, board)]
        for cell in range(9):
            legal[9 * board + cell] = cells[cell]


@inline
def write_board(state: State, marks: Bytes) -> None:
    for board in range(state.boards()):
        mine, theirs = state.marks(board)
        for cell in range(9):
            marks[9 * board + cell] = _BYTE_BITS[mine, cell] - _BYTE_BITS[theirs, cell]


@inline
def write_observation(state: State, grid: Floats, observation: Floats32) -> None:
    for board in range(state.boards()):
        mine, theirs = state.marks(board)
        legal = legal_cells(state, board)
        for cell in range(9):
            action = 9 * board + cell
            at = FEATURES * action
            observation[at] = _FLOAT_BITS[mine, cell]
            observation[at + 1] = _FLOAT_BITS[theirs, cell]
            observation[at + 2] = _FLOAT_BITS[legal, cell]
            observation[at + 3] = grid[action, 0]
            observation[at + 4] = grid[action, 1]
            observation[at + 5] = grid[action, 2]
