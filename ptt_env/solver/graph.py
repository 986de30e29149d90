"""Every live board of a small game and its moves, as tables made from the rules.

Boards are seen by the mover and numbered by falling mark count, so a move that marks a cell always
leads to a lower number, and the empty board comes last. Three more numbers stand for all finished
boards: those that the mover has won, has lost and has tied.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ptt_env.games import Game
from ptt_env.games.boards import states_of
from ptt_env.games.rectangles import MOST_GRAPH_CELLS
from ptt_env.rules.base import BAD, GOOD, LIVE, NEUTRAL, State
from ptt_env.rules.dice import below
from ptt_env.rules.moves import board_index, count_moves, legal_cells, nth_move
from ptt_support.arrays import Floats, Ints, Stream
from ptt_support.compiled import inline, kernel
from ptt_support.errors import PttError

FINAL_SCORES = (1.0, 0.0, 0.5)  # of the three finished boards
CELL = 3  # the column of a move that holds its cell

_POWERS = 3 ** np.arange(MOST_GRAPH_CELLS)
_ONE_IF_LEGAL = np.array([np.nan, 1.0])

# Unsigned indices spare compiled code the test for negative ones, and short ones spare the cache.
Indices = NDArray[Any]


class Graph(NamedTuple):
    live: int  # how many boards are live
    number: Indices  # [board index]: its number
    first: NDArray[np.uint32]  # [board]: its first row in `moves`; they end at the next board's
    moves: Indices  # [row]: the boards after GOOD, NEUTRAL and BAD, then the CELL
    states: Ints  # [board]: the fields of its state

    @property
    def boards(self) -> int:
        return self.live + len(FINAL_SCORES)

    @property
    def empty_board(self) -> int:
        return self.live - 1


def has_graph(game: Game) -> bool:
    return game.solvable and game.cells <= MOST_GRAPH_CELLS


@functools.cache
def graph_of(game: Game) -> Graph:
    if game.cells > MOST_GRAPH_CELLS:
        raise PttError(f"{game} has too many boards to list; the limit is {MOST_GRAPH_CELLS} cells")
    digits = np.indices((3,) * game.cells, np.int8).reshape(game.cells, -1)[::-1]  # [cell, index]
    marks = np.array([0, 1, -1], np.int8)[digits].T.copy()  # [index, cell]
    states, results = states_of(game, marks)
    empty_cells = (digits == 0).sum(axis=0, dtype=np.int8)

    live = np.flatnonzero(results == LIVE)
    live = live[np.argsort(empty_cells[live], kind="stable")]
    number_type = np.uint16 if len(results) < 2**16 else np.uint32
    number = (len(live) + results - 1).astype(number_type)  # right for the finished boards
    number[live] = np.arange(len(live))

    first = np.concatenate([[0], empty_cells[live].cumsum()]).astype(np.uint32)
    moves = np.empty((first[-1], 4), number_type)
    graph = Graph(len(live), number, first, moves, states[live])
    _list_moves(game.start, graph)
    return graph


@kernel
def _list_moves(start: State, graph: Graph) -> None:
    for board in range(graph.live):
        state = start.load(graph.states[board])
        for n in range(count_moves(state)):
            move = graph.moves[graph.first[board] + n]
            cell = nth_move(state, n)
            move[CELL] = cell
            for outcome in range(3):
                move[outcome] = graph.number[board_index(state.play(cell, outcome))]


@inline
def rows_of(graph: Graph, board: int) -> range:
    return range(graph.first[board], graph.first[board + 1])


@inline
def random_row(graph: Graph, board: int, stream: Stream) -> int:
    first = np.int64(graph.first[board])
    end = np.int64(graph.first[board + 1])
    return int(first + below(stream, int(end - first)))


@inline
def twin_of(graph: Graph, board: int) -> int:
    """The same marks with the other player to move, which is where a neutral draw leads."""
    return int(graph.moves[graph.first[board], NEUTRAL])


@inline
def move_value(move: Indices, grid: Floats, values: Floats) -> float:
    """What a move is worth, given what each board is worth to whoever moves on it."""
    odds = grid[move[CELL]]
    theirs: float = (
        odds[GOOD] * values[move[GOOD]]
        + odds[NEUTRAL] * values[move[NEUTRAL]]
        + odds[BAD] * values[move[BAD]]
    )
    return 1.0 - theirs


def move_values(
    game: Game, states: Ints, grids: Floats, grid_index: Ints, tables: Floats
) -> Floats:
    """Shape (states, cells), NaN where illegal. There is a table a grid, or one for all."""
    values = np.empty((len(states), game.cells))
    _value_moves(game.start, graph_of(game).number, states, grids, grid_index, tables, values)
    return values


@kernel
def _value_moves(
    start: State,
    number: Indices,
    states: Ints,
    grids: Floats,
    grid_index: Ints,
    tables: Floats,
    values: Floats,
) -> None:
    for position in range(len(states)):
        state = start.load(states[position])
        index = np.uint64(grid_index[position])
        table = tables[index if len(tables) > 1 else np.uint64(0)]
        write_move_values(state, number, grids[index], table, values[position])


@inline
def write_move_values(
    state: State, number: Indices, grid: Floats, table: Floats, values: Floats
) -> None:
    """Valuing taken cells too, as NaN, is quicker than a loop whose length cannot be foreseen."""
    twin = board_index(state.turned())
    legal = legal_cells(state, 0)
    passed = table[number[np.uint64(twin)]]
    for cell in range(state.board_cells()):
        is_legal = legal >> cell & 1
        digit = _POWERS[cell] * is_legal  # 0 for a taken cell, which keeps the index in range
        odds = grid[cell]
        good = table[number[np.uint64(twin + 2 * digit)]]
        bad = table[number[np.uint64(twin + digit)]]
        theirs = odds[GOOD] * good + odds[NEUTRAL] * passed + odds[BAD] * bad
        values[cell] = _ONE_IF_LEGAL[np.uint64(is_legal)] - theirs
