"""A table in which each board keeps a few weights over its empty cells' odds, not one value.

Boards that a symmetry turns into each other share their weights, and see the grid turned likewise.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from ptt_env.games import Game
from ptt_env.positions.base import Positions, boards_of
from ptt_env.rules.base import BAD, GOOD, NEUTRAL, State
from ptt_env.rules.moves import board_index
from ptt_env.solver.graph import CELL, FINAL_SCORES, Graph, Indices, graph_of, rows_of, twin_of
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import inline, kernel

# The features' rough means on the usual grids. Features that are centred are learned far sooner.
_USUAL_LEAD = 0.3
_USUAL_NEUTRAL = 0.175
_USUAL_GAP = 0.35


class OddsTable(NamedTuple):
    """The features are 1, each cell's good − bad and neutral, and each pair's gap in good − bad."""

    symmetries: Indices  # [view]: the cell that each cell of the turned board shows
    rows: Indices  # [board]: its row of weights
    views: Indices  # [board]: the symmetry that turns it into the board of that row
    first: Indices  # [row]: where its weights start; they end where the next row's do
    weighs: Indices  # [weight]: its feature. A row has those whose cells are all empty.
    weights: Floats  # they give the score of whoever moves
    features: Floats  # [view, feature]: of the grid that was last looked at


@functools.cache
def _layout(game: Game) -> tuple[Indices, Indices, Indices, Indices, Indices]:
    """The first five fields of an `OddsTable`, which depend on the game alone."""
    graph = graph_of(game)
    cells = range(game.cells)
    symmetries = np.array(game.symmetries or [cells], np.uint8)
    digits = boards_of(game, graph.states).astype(np.int64) % 3
    place_values = 3 ** np.array(cells)
    turned = graph.number[np.array([digits[:, turn] @ place_values for turn in symmetries])]
    # The turned copy with the lowest number stands for a live board, and a finished one for itself.
    finished = np.arange(graph.live, graph.boards)
    boards, rows = np.unique([*turned.min(axis=0), *finished], return_inverse=True)
    views = np.pad(turned.argmin(axis=0), (0, len(finished)))
    empty = np.pad(digits == 0, ((0, len(finished)), (0, 0)))[boards].T  # [cell, row]
    pairs = (empty[a] & empty[b] for a, b in itertools.combinations(cells, 2))
    used = np.column_stack([np.ones(len(boards)), *empty, *empty, *pairs])  # [row, feature]
    first = np.cumsum([0, *used.sum(axis=1)]).astype(np.uint32)
    weighs = used.nonzero()[1]
    return (
        symmetries,
        rows.astype(np.uint32),
        views.astype(np.uint8),
        first,
        weighs.astype(np.uint8),
    )


def odds_table(game: Game, weights: Floats | None = None) -> OddsTable:
    """Without weights, every live board is worth 0.5."""
    symmetries, rows, views, first, weighs = _layout(game)
    if weights is None:
        weights = np.where(weighs == 0, 0.5, 0.0)
        weights[-len(FINAL_SCORES) :] = FINAL_SCORES
    features = np.empty((len(symmetries), 1 + 2 * game.cells + math.comb(game.cells, 2)))
    return OddsTable(symmetries, rows, views, first, weighs, weights, features)


@inline
def weights_of(table: OddsTable, board: int) -> range:
    return range(table.first[table.rows[board]], table.first[table.rows[board] + np.uint32(1)])


@inline
def look_at(table: OddsTable, grid: Floats) -> None:
    cells = len(grid)
    for view in range(len(table.symmetries)):
        features = table.features[view]
        features[0] = 1
        for cell in range(cells):
            odds = grid[table.symmetries[view, cell]]
            features[1 + cell] = odds[GOOD] - odds[BAD] - _USUAL_LEAD
            features[1 + cells + cell] = 2 * (odds[NEUTRAL] - _USUAL_NEUTRAL)
        pair = 1 + 2 * cells
        for a in range(1, cells):
            for b in range(a + 1, cells + 1):
                gap = abs(features[np.uint64(a)] - features[np.uint64(b)])
                features[np.uint64(pair)] = gap - _USUAL_GAP
                pair += 1


@inline
def board_value(table: OddsTable, board: int) -> float:
    features = table.features[table.views[board]]
    total = 0.0
    for n in weights_of(table, board):
        total += table.weights[n] * features[table.weighs[n]]
    return total


@inline
def expected_score(table: OddsTable, move: Indices, grid: Floats, after_neutral: float) -> float:
    """A neutral draw leads to the same board whatever the move, so the caller values it once."""
    odds = grid[move[CELL]]
    theirs: float = (
        odds[GOOD] * board_value(table, move[GOOD])
        + odds[NEUTRAL] * after_neutral
        + odds[BAD] * board_value(table, move[BAD])
    )
    return 1.0 - theirs


def score_moves(weights: Floats, positions: Positions) -> Floats:
    """Shape (positions, cells), NaN where illegal."""
    game = positions.game
    table = odds_table(game, weights)
    grids = positions.grid_batch.grids
    scores = np.full(positions.legal.shape, np.nan)
    _score_moves(
        game.start, graph_of(game), table, positions.states, grids, positions.grid_index, scores
    )
    return scores


@kernel
def _score_moves(
    start: State,
    graph: Graph,
    table: OddsTable,
    states: Ints,
    grids: Floats,
    grid_index: Ints,
    scores: Floats,
) -> None:
    for position in range(len(states)):
        grid = grids[grid_index[position]]
        if position == 0 or grid_index[position] != grid_index[position - 1]:
            look_at(table, grid)
        board = graph.number[board_index(start.load(states[position]))]
        after_neutral = board_value(table, twin_of(graph, board))
        for row in rows_of(graph, board):
            move = graph.moves[row]
            scores[position, move[CELL]] = expected_score(table, move, grid, after_neutral)
