"""Exact figures from every live board of a few grids, which exploitability needs."""

import functools
from typing import NamedTuple

import numpy as np

from evaluate.analysis import passes
from evaluate.analysis.blunders import NO_MOVE, Costs
from evaluate.analysis.meeting import SEATS, Meeting, score_of, seat_scores
from ptt_env.agent import UNIFORM, Agent
from ptt_env.exactness import ask_exactly, require_no_draws
from ptt_env.games import Game
from ptt_env.positions import Positions
from ptt_env.solver.backward import solve_in_lanes
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from ptt_support import lanes
from ptt_support.arrays import Floats

_BOARDS_A_CALL = 250_000


def needs_no_asking(agent: Agent) -> bool:
    """Whether a `Chunk` works its moves out by itself, which is quicker and fit for threads."""
    return bool(agent.known_policy) or agent.greedy_table is not None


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


class Policy(NamedTuple):
    moves: Floats  # a row of lanes for each row of `Graph.moves`
    illegal: str = ""  # the reason of one illegal move, if it has any


class Chunk:
    """Up to eight grids. Each agent is asked about them once, whoever it meets."""

    def __init__(self, game: Game, grids: Floats) -> None:
        self.game, self.grids, self.graph = game, grids, graph_of(game)
        self._odds = lanes.spread(grids)
        self._values = solve_in_lanes(self.graph, self._odds)
        self._policies: dict[object, Policy] = {}

    def meet(self, agent: Agent, opponent: Agent, with_costs: bool, with_worst: bool) -> Meeting:
        """Costs are those against `optimal`, which must then be the opponent."""
        ours, theirs = self._policy(agent), self._policy(opponent)
        graph, tables = self.graph, lanes.empty(2, 2, self.graph.boards)
        passes.wins_and_losses(graph, self._odds, ours.moves, theirs.moves, *tables)
        win, loss = (self._by_seat(*tables[:, figure]) for figure in range(2))
        illegal = self._forfeits(ours, theirs)
        win, loss = win + self._forfeits(theirs, ours)[..., ::-1], loss + illegal
        rates = np.stack([win, loss, np.maximum(1 - win - loss, 0)], axis=-1)
        best = seat_scores(self._values[graph.empty_board, : len(self.grids)])
        costs = [self._costs(ours.moves, theirs.moves)] if with_costs else []
        meeting = Meeting(rates, score_of(rates), best, costs, float(illegal.mean()), ours.illegal)
        if with_worst:
            passes.worst_score(graph, self._odds, ours.moves, *tables[0])
            meeting.worst = self._by_seat(*tables[0])
        return meeting

    def _policy(self, agent: Agent) -> Policy:
        if (key := agent.known_policy or id(agent)) not in self._policies:
            self._policies[key] = Policy(*self._moves_of(agent))
        return self._policies[key]

    def _moves_of(self, agent: Agent) -> tuple[Floats, str]:
        if agent.known_policy == UNIFORM:
            return _uniform_policy(self.game), ""
        moves, table = lanes.empty(len(self.graph.moves)), agent.greedy_table
        if needs_no_asking(agent):
            values = self._values if table is None else lanes.spread(table)
            passes.best_moves(self.graph, self._odds, values, moves)
            return moves, ""
        parts, illegal, together = [], "", max(1, _BOARDS_A_CALL // self.graph.live)
        for first in range(0, len(self.grids), together):
            grids = np.array(self.grids[first : first + together])
            positions = _every_board(self.game, len(grids)).select(slice(None))
            positions.grid_batch = GridBatch(self.game, grids)
            require_no_draws(agent, positions)
            answers = ask_exactly(agent, positions)
            parts.append(answers.probabilities)
            illegal = illegal or answers.reason
        joined = parts[0] if len(parts) == 1 else np.concatenate(parts)
        passes.gather(self.graph, joined.reshape(len(self.grids), self.graph.live, -1), moves)
        return moves, illegal

    def _forfeits(self, ours: Policy, theirs: Policy) -> Floats:
        if not ours.illegal:
            return np.zeros((len(self.grids), 1, SEATS))
        tables = lanes.empty(2, self.graph.boards)
        passes.forfeits(self.graph, self._odds, ours.moves, theirs.moves, *tables)
        return self._by_seat(*tables)

    def _costs(self, agent: Floats, optimal: Floats) -> Costs:
        graph = self.graph
        visits, their_visits, costs = tables = lanes.empty(3, graph.boards)
        visits[:] = their_visits[:] = 0
        passes.visits_and_costs(graph, self._odds, agent, optimal, self._values, *tables)
        by_grid = costs[: graph.live, : len(self.grids)]
        totals = by_grid @ np.ones(len(self.grids))
        boards = np.flatnonzero(totals > 0)
        grid, played = by_grid[boards].round(12).argmax(axis=1), np.full(len(boards), NO_MOVE)
        passes.costliest_moves(graph, self._odds, agent, self._values, boards, grid, played)
        found = costs[boards, grid], visits[boards, grid], grid, played
        return Costs(graph.states[boards], totals[boards], *found)

    def _by_seat(self, agent_turn: Floats, opponent_turn: Floats) -> Floats:
        empty = self.graph.empty_board
        return np.stack([agent_turn[empty], opponent_turn[empty]], axis=1)[: len(self.grids), None]
