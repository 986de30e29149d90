"""What follows from any rule set: legal moves and observations."""

from typing import Any

import numpy as np

from ptt_env.rules.base import BITS, COUNT, FULL, LIVE, NTH, TERNARY, State
from ptt_env.rules.dice import below
from ptt_support.arrays import Bytes, Floats, Floats32, Ints, Stream
from ptt_support.compiled import inline, inline_from

FEATURES = 6  # of a cell in an observation: mine, theirs, legal, good, neutral, bad

# The tables as bytes, which leave room in the processor's cache.
_BYTE_BITS = BITS.astype(np.int8)
_NTH = NTH.astype(np.uint8)


@inline
def store(state: State, row: Ints) -> None:
    for field in range(len(state)):
        row[field] = state[field]


@inline
def empty_cells(state: State, board: int) -> int:
    mine, theirs = state.marks(board)
    all_cells = (1 << state.board_cells()) - 1
    return all_cells & ~(mine | theirs)


@inline
def open_cells(state: State, board: int) -> int:
    """The cells of one board that are legal if the game is live."""
    return empty_cells(state, board) if state.in_play() >> board & 1 else 0


@inline
def legal_cells(state: State, board: int) -> int:
    return open_cells(state, board) if state.result() == LIVE else 0


@inline
def is_open(state: State, action: int) -> bool:
    """Whether an action is legal if the game is live."""
    board = action // state.board_cells() if state.boards() > 1 else 0
    cell = action - board * state.board_cells()
    return (open_cells(state, board) >> cell & 1) == 1


@inline
def is_legal(state: State, action: int) -> bool:
    return state.result() == LIVE and is_open(state, action)


@inline
def count_cells(cells: int) -> int:
    return int(COUNT[cells & FULL] + COUNT[cells >> 9 & FULL])


@inline
def nth_cell(cells: int, n: int) -> int:
    if cells > FULL and n >= COUNT[cells & FULL]:
        return int(9 + NTH[cells >> 9, n - COUNT[cells & FULL]])
    return int(_NTH[cells & FULL, np.uint64(n)])


@inline
def count_moves(state: State) -> int:
    """How many moves a live state has."""
    if state.boards() == 1:
        return count_cells(empty_cells(state, 0))
    boards = state.in_play()
    total = 0
    while boards:
        total += count_cells(empty_cells(state, NTH[boards, 0]))
        boards &= boards - 1  # without its first board
    return total


@inline
def nth_move(state: State, n: int) -> int:
    """A live state's nth legal move, in the order of the actions."""
    boards = state.in_play()
    size = state.board_cells()
    while True:
        board = NTH[boards, 0]
        cells = empty_cells(state, board)
        boards &= boards - 1
        if not boards or n < count_cells(cells):
            break
        n -= count_cells(cells)
    return int(size * board + nth_cell(cells, n))


@inline
def random_move(state: State, stream: Stream) -> int:
    return nth_move(state, below(stream, count_moves(state)))


@inline
def board_index(state: State) -> int:
    """A single board as a base-3 number: digit i is cell i, with 0 empty, 1 mine and 2 theirs."""
    mine, theirs = state.marks(0)
    low = TERNARY[mine & FULL] + 2 * TERNARY[theirs & FULL]
    high = TERNARY[mine >> 9] + 2 * TERNARY[theirs >> 9]
    return int(low + 3**9 * high)


@inline
def _holds(cells: int, cell: int) -> Any:
    """1 or 0, as a byte. Neighbouring look-ups merge into one wide copy."""
    return _BYTE_BITS[cells & FULL, cell] if cell < 9 else _BYTE_BITS[cells >> 9, cell - 9]


@inline
def write_cells(state: State, board: int, cells: int, mask: Bytes) -> None:
    """One board's part of a mask."""
    size = state.board_cells()
    for cell in range(size):
        mask[np.uint64(size * board + cell)] = _holds(cells, cell)


@inline
def write_legal(state: State, legal: Bytes) -> None:
    for board in range(state.boards()):
        write_cells(state, board, legal_cells(state, board), legal)


@inline
def write_board(state: State, marks: Bytes) -> None:
    size = state.board_cells()
    for board in range(state.boards()):
        mine, theirs = state.marks(board)
        for cell in range(size):
            mark = _holds(mine, cell) - _holds(theirs, cell)
            marks[size * board + cell] = mark


@inline
def write_planes(state: State, board: int, legal: int, grid: Floats, observation: Floats32) -> None:
    """One board's part of an observation, given its legal cells."""
    size = state.board_cells()
    mine, theirs = state.marks(board)
    if size >= 9:  # as one run of nine cells, or two that overlap
        first = size * board
        _write_nine_cells(_flags(mine, theirs, legal), grid, first, observation)
        if size > 9:
            skip = size - 9
            flags = _flags(mine >> skip, theirs >> skip, legal >> skip)
            _write_nine_cells(flags, grid, first + skip, observation)
        return
    for cell in range(size):
        action = size * board + cell
        for plane, cells in enumerate((mine, theirs, legal)):
            observation[FEATURES * action + plane] = cells >> cell & 1
            observation[FEATURES * action + 3 + plane] = grid[action, plane]


@inline
def _flags(mine: int, theirs: int, legal: int) -> int:
    """The first nine cells of the three sets, side by side in one integer."""
    return mine & FULL | (theirs & FULL) << 9 | (legal & FULL) << 18


# A vector env steps 13% to 32% faster with that module's version, depending on the game.
@inline_from("ptt_env.rules.vector_writer")
def _write_nine_cells(flags: int, grid: Floats, first: int, observation: Floats32) -> None:
    """The features of nine cells, from the cell `first` on."""
    for cell in range(9):
        start = FEATURES * (first + cell)
        for plane in range(3):
            observation[start + plane] = flags >> (9 * plane + cell) & 1
            observation[start + 3 + plane] = grid[first + cell, plane]


@inline
def write_observation(state: State, grid: Floats, observation: Floats32) -> None:
    for board in range(state.boards()):
        write_planes(state, board, legal_cells(state, board), grid, observation)
