"""Every live 3×3 board and its moves, as tables made from the rules.

Boards are seen by the mover and numbered by falling mark count, so a move that marks a cell always
leads to a lower number. Three more numbers stand for all finished boards.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ptt_env.arrays import Floats, Ints
from ptt_env.compiled import inline, kernel
from ptt_env.rules.base import BAD, BITS, COUNT, FULL, GOOD, LIVE, NEUTRAL, NTH
from ptt_env.rules.moves import BOARD_INDICES, board_index, empty_cells
from ptt_env.rules.small import Small

LIVE_BOARDS = 11_093
MOVER_WON, MOVER_LOST, MOVER_TIED = range(LIVE_BOARDS, LIVE_BOARDS + 3)
BOARDS = LIVE_BOARDS + 3
EMPTY_BOARD = LIVE_BOARDS - 1
FINAL_SCORES = (1.0, 0.0, 0.5)
TIE_TOLERANCE = 1e-12  # moves this close to the best are equally good


class Graph(NamedTuple):
    # Unsigned indices spare compiled code the test for negative ones.
    number: NDArray[np.uint16]  # [board index]: its number
    first: NDArray[np.uint32]  # [board]: its first row in `moves`; they end at the next board's
    moves: NDArray[np.uint16]  # [row]: the boards after GOOD, NEUTRAL and BAD, then the CELL
    states: Ints  # [board]: mine, theirs


CELL = 3


@functools.cache
def graph() -> Graph:
    marks = np.arange(BOARD_INDICES)[:, None] // 3 ** np.arange(9) % 3
    states = np.stack([(marks == side) @ (1 << np.arange(9)) for side in (1, 2)], axis=1)
    states = states[np.argsort(-COUNT[states[:, 0] | states[:, 1]], kind="stable")]
    number = np.empty(BOARD_INDICES, np.uint16)
    _number_boards(states, number)
    states = states[:LIVE_BOARDS].copy()
    empty = BITS[FULL ^ states[:, 0] ^ states[:, 1]].sum(axis=1)
    first = np.concatenate([[0], empty.cumsum()]).astype(np.uint32)
    tables = Graph(number, first, np.empty((first[-1], 4), np.uint16), states)
    _list_moves(tables)
    return tables


@kernel
def _number_boards(states: Ints, number: NDArray[np.uint16]) -> None:
    """Number all boards, and move the live ones to the front of `states`."""
    live = 0
    for row in range(len(states)):
        state = Small(states[row, 0], states[row, 1])
        if state.result() == LIVE:
            number[board_index(state)] = live
            states[live, 0], states[live, 1] = state
            live += 1
        else:
            number[board_index(state)] = LIVE_BOARDS + state.result() - 1


@kernel
def _list_moves(tables: Graph) -> None:
    for board in range(LIVE_BOARDS):
        state = Small(tables.states[board, 0], tables.states[board, 1])
        cells = empty_cells(state, 0)
        for n in range(COUNT[cells]):
            move = tables.moves[tables.first[board] + n]
            move[CELL] = NTH[cells, n]
            for outcome in range(3):
                move[outcome] = tables.number[board_index(state.play(NTH[cells, n], outcome))]


@inline
def board_number(tables: Graph, state: Ints) -> int:
    return int(tables.number[board_index(Small(state[0], state[1]))])


@inline
def rows_of(tables: Graph, board: int) -> range:
    return range(tables.first[board], tables.first[board + 1])


@inline
def twin_of(tables: Graph, board: int) -> int:
    """The same marks with the other player to move, which is where a neutral draw leads."""
    return int(tables.moves[tables.first[board], NEUTRAL])


@inline
def move_value(move: NDArray[np.uint16], grid: Floats, values: Floats) -> float:
    """What a move is worth, given what each board is worth to whoever moves on it."""
    odds = grid[move[CELL]]
    theirs: float = (
        odds[GOOD] * values[move[GOOD]]
        + odds[NEUTRAL] * values[move[NEUTRAL]]
        + odds[BAD] * values[move[BAD]]
    )
    return 1.0 - theirs
