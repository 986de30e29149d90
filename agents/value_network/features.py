"""What the value network is shown of one board: its marks, its odds and its open lines.

The features are a table with a row for each square, and three rows that sum the board up. None is
negative and most are 0, which the network's first layer makes use of.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ptt_env.games import Game
from ptt_env.rules.base import BAD, GOOD, State
from ptt_env.rules.moves import count_cells
from ptt_support.arrays import Floats, Floats32, Ints
from ptt_support.compiled import inline, kernel

# A square has these columns for the mover, and then the same for the opponent. ODDS is the chance
# that a pick by the mover gives that side the square. The others are for the lines through the
# square that the side can still complete, by how many marks they lack.
MARK, ODDS, WINS, WINS_IF_BAD, LACKS_TWO, LACKS_MORE = range(6)
SIDE = 6
COLUMNS = 2 * SIDE
LARGEST, TOTAL, STATUS = -3, -2, -1  # the rows after the squares'
HAS_LINE, IN_PLAY, OPEN = range(3)  # the columns of STATUS; the first is there for each side

_MARKS_FIRST = 1000.0  # so that the odds only decide between views that have the same marks

Squares = NDArray[np.uint8]  # unsigned, which spares compiled code the test for negative indices


class Geometry(NamedTuple):
    lines: Squares  # [line]: its squares
    line_sets: Ints  # [line]: the same, as a set
    views: Squares  # [symmetry, square]: where the square goes
    pull: Floats  # [symmetry, square]: how much a mark there speaks for that view


@functools.cache
def geometry_of(game: Game) -> Geometry:
    squares = game.drawing.squares
    lines = np.array(game.lines, np.int64)
    views = np.array(game.symmetries or [range(squares)], np.int64)[:, :squares] % squares
    crossings = np.bincount(lines.ravel(), minlength=squares).astype(np.float64)
    pull = crossings * np.arange(squares, 0, -1) ** 2
    line_sets = (1 << lines).sum(axis=1)
    return Geometry(lines.astype(np.uint8), line_sets, views.astype(np.uint8), pull[views])


def feature_shape(game: Game) -> tuple[int, int]:
    return game.drawing.squares + 3, COLUMNS


@kernel
def write_features(
    start: State, geometry: Geometry, states: Ints, grids: Floats, grid_index: Ints, out: Floats32
) -> None:
    """`out` has the shape (states, boards, *feature_shape)."""
    for row in range(len(states)):
        state = start.load(states[row])
        grid = grids[grid_index[row]]
        for board in range(state.boards()):
            describe_board(state, board, grid, geometry, out[row, board])


@inline
def describe_board(
    state: State, board: int, grid: Floats, geometry: Geometry, out: Floats32
) -> None:
    mine, theirs = state.marks(board)
    odds = grid[board * state.board_cells() : (board + 1) * state.board_cells()]
    _describe(mine, theirs, state.in_play() >> board & 1, odds, geometry, out)


@kernel
def _describe(
    mine: int, theirs: int, in_play: int, odds: Floats, geometry: Geometry, out: Floats32
) -> None:
    for row in range(len(out)):
        for column in range(COLUMNS):
            out[row, column] = 0
    for line in geometry.line_sets:
        if mine & line == line or theirs & line == line:  # nothing else about it matters now
            out[STATUS, HAS_LINE + SIDE * (theirs & line == line)] = 1
            return
    if mine | theirs == (1 << len(odds)) - 1:
        return
    out[STATUS, IN_PLAY] = in_play
    out[STATUS, OPEN] = 1
    view = geometry.views[usual_view(mine, theirs, odds, geometry, out[:, MARK])]
    _add_lines(mine, theirs, odds, geometry, view, out, 0)
    _add_lines(theirs, mine, odds, geometry, view, out, SIDE)
    for square in range(len(odds)):
        cell = out[view[square]]
        empty = ~(mine | theirs) >> square & 1
        cell[MARK] = mine >> square & 1
        cell[SIDE + MARK] = theirs >> square & 1
        cell[ODDS] = empty * odds[square, GOOD]
        cell[SIDE + ODDS] = empty * odds[square, BAD]
    for column in range(COLUMNS):
        largest = total = np.float32(0)
        for square in range(len(odds)):
            largest = max(largest, out[square, column])
            total += out[square, column]
        out[LARGEST, column] = largest
        out[TOTAL, column] = total / 4


@inline
def usual_view(mine: int, theirs: int, odds: Floats, geometry: Geometry, weights: Floats32) -> int:
    """The symmetry that turns this board one fixed way, so that the network learns it only once.

    `weights` is room to work in.
    """
    for square in range(len(odds)):
        marks = 2 * (mine >> square & 1) + 3 * (theirs >> square & 1)
        lead = (marks == 0) * (odds[square, GOOD] - odds[square, BAD])
        weights[square] = _MARKS_FIRST * marks + lead
    best = -np.inf
    chosen = 0
    for view in range(len(geometry.pull)):
        total = 0.0
        for square in range(len(odds)):
            total += weights[square] * geometry.pull[view, square]
        best, chosen = (total, view) if total > best else (best, chosen)
    return chosen


@inline
def _add_lines(
    own: int, other: int, odds: Floats, geometry: Geometry, view: Squares, out: Floats32, side: int
) -> None:
    """Credit each open line's empty squares with the chance that picks of them all are good."""
    for line in range(len(geometry.lines)):
        if geometry.line_sets[line] & other:
            continue
        lacking = count_cells(geometry.line_sets[line] & ~own)
        chance = 1.0
        for square in geometry.lines[line]:
            chance *= max(odds[square, GOOD], float(own >> square & 1))
        for square in geometry.lines[line]:
            cell = out[view[square]]
            empty = ~own >> square & 1
            if lacking > 1:
                cell[side + (LACKS_TWO if lacking == 2 else LACKS_MORE)] += empty * chance
            else:
                cell[side + WINS] = empty * chance
                cell[side + WINS_IF_BAD] = empty * odds[square, BAD]
