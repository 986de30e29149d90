"""Exact figures from every live board of a few grids, which exploitability needs."""

import functools
from collections.abc import Iterator

import numpy as np

from evaluate.analysis import sweeps
from evaluate.analysis.blunders import Costs
from evaluate.analysis.meeting import Meeting, score_of, seat_scores
from ptt_env.agent import Agent, ask
from ptt_env.baselines import Optimal, Random
from ptt_env.exactness import require_no_draws
from ptt_env.games import Game
from ptt_env.positions import Positions
from ptt_env.solver.backward import solve_in_lanes
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from ptt_support import lanes
from ptt_support.arrays import Floats

_BOARDS_A_CALL = 250_000


def needs_no_asking(agent: Agent) -> bool:
    """Whether `Chunk.policy` works its moves out by itself, which is quicker and fit for threads.

    A subclass may play otherwise, so it is asked.
    """
    return type(agent) in (Optimal, Random) or agent.greedy_table is not None


@functools.lru_cache(maxsize=4)
def _every_board(game: Game, count: int) -> Positions:
    graph = graph_of(game)
    states, grid_index = np.tile(graph.states, (count, 1)), np.arange(count).repeat(graph.live)
    positions = Positions(states, GridBatch(game, np.empty((0, game.cells, 3))), grid_index)
    _ = positions.board, positions.legal  # the same on any grids, so made once
    return positions


@functools.lru_cache(maxsize=1)
def _uniform_policy(game: Game) -> Floats:
    moves = np.diff(graph_of(game).first)
    return lanes.spread((1 / moves).repeat(moves)[None])


class Chunk:
    """Up to eight grids. A policy has a row of lanes for each row of `Graph.moves`."""

    def __init__(self, game: Game, grids: Floats) -> None:
        self.game, self.grids, self.graph = game, grids, graph_of(game)
        self._odds = lanes.spread(grids)
        self._values = solve_in_lanes(self.graph, self._odds)
        self.optimal = self._greedy(self._values)

    def policy(self, agent: Agent) -> Floats:
        if not needs_no_asking(agent):
            return self._asked(agent)
        if (table := agent.greedy_table) is not None:
            return self._greedy(lanes.spread(table))
        return self.optimal if isinstance(agent, Optimal) else _uniform_policy(self.game)

    def _greedy(self, values: Floats) -> Floats:
        policy = lanes.empty(len(self.graph.moves))
        sweeps.best_moves(self.graph, self._odds, values, policy)
        return policy

    def _asked(self, agent: Agent) -> Floats:
        answers, together = [], max(1, _BOARDS_A_CALL // self.graph.live)
        for first in range(0, len(self.grids), together):
            grids = np.array(self.grids[first : first + together])
            positions = _every_board(self.game, len(grids)).select(slice(None))
            positions.grid_batch = GridBatch(self.game, grids)
            require_no_draws(agent, positions)
            answers.append(ask(agent, positions, np.random.default_rng(0)))
        probabilities = answers[0] if len(answers) == 1 else np.concatenate(answers)
        policy = lanes.empty(len(self.graph.moves))
        sweeps.gather(
            self.graph, probabilities.reshape(len(self.grids), self.graph.live, -1), policy
        )
        return policy

    def meet(self, agent: Floats, opponent: Floats, with_costs: bool = False) -> Meeting:
        tables = lanes.empty(2, 2, self.graph.boards)
        sweeps.wins_and_losses(self.graph, self._odds, agent, opponent, *tables)
        win, loss = (self._by_seat(*tables[:, figure]) for figure in range(2))
        rates = np.stack([win, loss, np.maximum(1 - win - loss, 0)], axis=-1)
        best = seat_scores(self._values[self.graph.empty_board, : len(self.grids)])
        return Meeting(rates, score_of(rates), best, [self._costs(agent)] if with_costs else [])

    def worst_score(self, agent: Floats) -> Floats:
        """The score against the best reply."""
        tables = lanes.empty(2, self.graph.boards)
        sweeps.worst_score(self.graph, self._odds, agent, *tables)
        return self._by_seat(*tables)

    def _costs(self, agent: Floats) -> Costs:
        graph = self.graph
        visits, their_visits, costs = tables = lanes.empty(3, graph.boards)
        visits[:] = their_visits[:] = 0
        sweeps.visits_and_costs(graph, self._odds, agent, self.optimal, self._values, *tables)
        by_grid = costs[: graph.live, : len(self.grids)]
        totals = by_grid @ np.ones(len(self.grids))
        boards = np.flatnonzero(totals > 0)
        grid = by_grid[boards].round(12).argmax(axis=1)
        worst = costs[boards, grid]
        return Costs(graph.states[boards], totals[boards], worst, visits[boards, grid], grid)

    def _by_seat(self, agent_turn: Floats, opponent_turn: Floats) -> Floats:
        empty = self.graph.empty_board
        return np.stack([agent_turn[empty], opponent_turn[empty]], axis=1)[: len(self.grids), None]


def chunks(game: Game, grids: Floats) -> Iterator[Chunk]:
    for first in range(0, len(grids), lanes.WIDTH):
        yield Chunk(game, grids[first : first + lanes.WIDTH])
