"""`train.td --features odds`: TD with a linear function of the odds for each board."""

import numpy as np

from agents.odds_table import OddsTable, board_value, expected_score, look_at, weights_of
from ptt_env.rules.dice import draw_outcome, uniform
from ptt_env.solver.graph import CELL, Graph, random_row, rows_of, twin_of
from ptt_support.arrays import Floats, Stream
from ptt_support.compiled import inline, kernel

VISITS_A_STEP = 200  # a row has many weights to learn, so its steps fall this much more slowly


@kernel
def self_play_with_odds(
    graph: Graph,
    table: OddsTable,
    visits: Floats,
    steps: Floats,
    epsilons: Floats,
    grids: Floats,
    streams: Stream,
) -> int:
    """After every move, exploratory or not, learn the best one's expected successor. Count them."""
    moves = 0
    for game in range(len(grids)):
        grid, stream = grids[game], streams[game]
        board = graph.live - 1  # the empty one
        look_at(table, grid)
        while board < graph.live:
            after_neutral = board_value(table, twin_of(graph, board))
            best = -np.inf
            move = 0
            for row in rows_of(graph, board):
                score = expected_score(table, graph.moves[row], grid, after_neutral)
                move = int(np.int64(row)) if score > best else move
                best = max(best, score)
            visits[table.rows[board]] += 1
            stage = min(int(visits[table.rows[board]] / VISITS_A_STEP), len(steps) - 1)
            learn(table, board, steps[stage] * (best - board_value(table, board)))
            if uniform(stream) < epsilons[game]:
                move = random_row(graph, board, stream)
            board = int(graph.moves[move, draw_outcome(stream, grid[graph.moves[move, CELL]])])
            moves += 1
    return moves


@inline
def learn(table: OddsTable, board: int, change: float) -> None:
    """The smallest change of the weights that moves the board's value on this grid by `change`."""
    features = table.features[table.views[board]]
    norm = 0.0
    for n in weights_of(table, board):
        norm += features[table.weighs[n]] ** 2
    for n in weights_of(table, board):
        table.weights[n] += change / norm * features[table.weighs[n]]
