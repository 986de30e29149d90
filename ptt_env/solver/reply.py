"""The best reply to a fixed policy, which also solves the games whose opponent is blind.

A policy has a row of lanes for each row of `Graph.moves`. `mover[board]` holds a figure for when
the policy's player is to move, and `replier[board]` for when the other one is.
"""

import functools

import numpy as np

from ptt_env.games import Game
from ptt_env.grids.samplers import SAMPLERS, cell_odds
from ptt_env.grids.source import DEFAULT_SAMPLER
from ptt_env.rules.base import NEUTRAL
from ptt_env.solver.backward import GraphSolver, copy_out, marked_value
from ptt_env.solver.base import best_moves
from ptt_env.solver.graph import CELL, Graph, graph_of, rows_of, twin_of
from ptt_support import lanes
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import inline, kernel
from ptt_support.lanes import WIDTH, Lanes, fill, load, minimum, store


@functools.cache
def blind_policy(game: Game) -> Floats:
    """Shape (live boards, cells): perfect play for the default sampler's mean grid."""
    odds, chances = cell_odds(SAMPLERS[DEFAULT_SAMPLER])
    grids = np.tile(chances @ odds, (1, game.cells, 1))
    solver = GraphSolver(game)
    graph = solver.graph
    tables = np.empty((1, graph.boards))
    solver.solve(grids, np.zeros(1, np.int64), tables)
    values = solver.move_values(graph.states, grids, np.zeros(graph.live, np.int64), tables)
    return best_moves(values)


class ReplySolver(GraphSolver):
    """A table holds the blind opponent's score on its own turn, against the best reply."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        graph = graph_of(game)
        boards = np.arange(graph.live).repeat(np.diff(graph.first))
        self._policy = lanes.spread(blind_policy(game)[None, boards, graph.moves[:, CELL]])

    def solve_part(self, grids: Floats, rows: Ints, tables: Floats) -> None:
        mover, replier = lanes.empty(2, self.table_size)
        for first in range(0, len(rows), WIDTH):
            part = rows[first : first + WIDTH]
            worst_score(self.graph, lanes.spread(grids[part]), self._policy, mover, replier)
            copy_out(mover, part, tables)


@inline
def expect(
    graph: Graph, odds: Floats, policy: Floats, board: int, after: Floats
) -> tuple[Lanes, Lanes]:
    """What the draws that mark a cell contribute, and the chance of a neutral draw."""
    marked = fill(0.0)
    neutral = fill(0.0)
    for row in rows_of(graph, board):
        move = graph.moves[row]
        chance = load(policy[row])
        marked = marked + chance * marked_value(move, odds, after)
        neutral = neutral + chance * load(odds[move[CELL], NEUTRAL])
    return marked, neutral


@inline
def set_endings(mover: Floats, replier: Floats, win: float, loss: float, tie: float) -> None:
    """The last three boards are those that whoever is to move has won, has lost and has tied."""
    for offset, payoff in enumerate((win, loss, tie)):
        store(mover[len(mover) - 3 + offset], payoff)
    for offset, payoff in enumerate((loss, win, tie)):
        store(replier[len(replier) - 3 + offset], payoff)


@kernel
def worst_score(graph: Graph, odds: Floats, policy: Floats, mover: Floats, replier: Floats) -> None:
    """The policy's score against the best possible reply to it."""
    set_endings(mover, replier, 1.0, 0.0, 0.5)
    for board in range(graph.live):
        twin = twin_of(graph, board)
        a, m = expect(graph, odds, policy, board, replier)
        y = fill(np.inf)
        for row in rows_of(graph, twin):
            move = graph.moves[row]
            n = load(odds[move[CELL], NEUTRAL])
            y = minimum(y, (marked_value(move, odds, mover) + n * a) / (1.0 - n * m))
        store(mover[board], a + m * y)
        store(replier[twin], y)
