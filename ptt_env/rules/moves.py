"""What follows from any rule set: legal moves and observations."""

from typing import Any

import numpy as np

from ptt_env.dice import below
from ptt_env.rules.base import BITS, COUNT, FULL, LIVE, NTH, TERNARY, State
from ptt_support.arrays import Bytes, Floats, Floats32, Ints, Stream
from ptt_support.compiled import inline

FEATURES = 6  # of a cell in an observation: mine, theirs, legal, good, neutral, bad

_FLOAT_BITS = BITS.astype(np.float32)
_BYTE_BITS = BITS.astype(np.int8)


@inline
def store(state: State, row: Ints) -> None:
    for field in range(len(state)):
        row[field] = state[field]


@inline
def empty_cells(state: State, board: int) -> int:
    mine, theirs = state.marks(board)
    return (1 << state.board_cells()) - 1 & ~(mine | theirs)


@inline
def legal_cells(state: State, board: int) -> int:
    playable = (state.result() == LIVE) & (state.in_play() >> board & 1 == 1)
    return empty_cells(state, board) if playable else 0


@inline
def is_legal(state: State, action: int) -> bool:
    size = state.board_cells()
    return legal_cells(state, action // size) >> action % size & 1 == 1


@inline
def count_cells(cells: int) -> int:
    return int(COUNT[cells & FULL] + COUNT[cells >> 9])


@inline
def count_moves(state: State) -> int:
    """How many moves a live state has."""
    boards, total = state.in_play(), 0
    while boards:
        total += count_cells(empty_cells(state, NTH[boards, 0]))
        boards &= boards - 1
    return total


@inline
def nth_move(state: State, n: int) -> int:
    """A live state's nth legal move, in the order of the actions."""
    boards, size = state.in_play(), state.board_cells()
    while True:
        board = NTH[boards, 0]
        cells = empty_cells(state, board)
        boards &= boards - 1
        if not boards or n < count_cells(cells):
            break
        n -= count_cells(cells)
    if size > 9 and n >= COUNT[cells & FULL]:
        return int(size * board + 9 + NTH[cells >> 9, n - COUNT[cells & FULL]])
    return int(size * board + NTH[cells & FULL, n])


@inline
def random_move(state: State, stream: Stream) -> int:
    return nth_move(state, below(stream, count_moves(state)))


@inline
def board_index(state: State) -> int:
    """A single board as a base-3 number: digit i is cell i, with 0 empty, 1 mine and 2 theirs."""
    mine, theirs = state.marks(0)
    low = TERNARY[mine & FULL] + 2 * TERNARY[theirs & FULL]
    return int(low + 3**9 * (TERNARY[mine >> 9] + 2 * TERNARY[theirs >> 9]))


@inline
def _holds(table: Any, cells: int, cell: int) -> Any:
    """1 or 0, of the table's type. Neighbouring look-ups merge into one wide copy."""
    return table[cells & FULL, cell] if cell < 9 else table[cells >> 9, cell - 9]


@inline
def write_legal(state: State, legal: Bytes) -> None:
    size = state.board_cells()
    for board in range(state.boards()):
        cells = legal_cells(state, board)
        for cell in range(size):
            legal[size * board + cell] = _holds(_BYTE_BITS, cells, cell)


@inline
def write_board(state: State, marks: Bytes) -> None:
    size = state.board_cells()
    for board in range(state.boards()):
        mine, theirs = state.marks(board)
        for cell in range(size):
            mark = _holds(_BYTE_BITS, mine, cell) - _holds(_BYTE_BITS, theirs, cell)
            marks[size * board + cell] = mark


@inline
def write_observation(state: State, grid: Floats, observation: Floats32) -> None:
    size = state.board_cells()
    for board in range(state.boards()):
        mine, theirs = state.marks(board)
        legal = legal_cells(state, board)
        for cell in range(size):
            action = size * board + cell
            at = FEATURES * action
            observation[at] = _holds(_FLOAT_BITS, mine, cell)
            observation[at + 1] = _holds(_FLOAT_BITS, theirs, cell)
            observation[at + 2] = _holds(_FLOAT_BITS, legal, cell)
            observation[at + 3] = grid[action, 0]
            observation[at + 4] = grid[action, 1]
            observation[at + 5] = grid[action, 2]
