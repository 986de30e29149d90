"""Exact figures from every live board of a few grids, which exploitability needs."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evaluate.analysis import passes
from evaluate.analysis.blunders import TO_BE_ASKED, Costs
from evaluate.analysis.reach import measure_reachable_boards
from evaluate.analysis.result import SEATS, Result, score_of, seat_scores
from ptt_env.agent.base import UNIFORM
from ptt_env.agent.exactness import ask_exactly, require_no_draws
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_env.solver.backward import solve_in_lanes
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from ptt_env.solver.reply import worst_score
from ptt_support import lanes
from ptt_support.arrays import Floats

_BOARDS_A_CALL = 250_000


def needs_no_asking(agent: Player) -> bool:
    """Whether a `Chunk` works its moves out by itself, which is quicker and fit for threads."""
    return bool(agent.hints.known_policy) or agent.hints.greedy_table is not None


@functools.lru_cache(maxsize=1)
def _uniform_policy(game: Game) -> Floats:
    moves = np.diff(graph_of(game).first)
    return lanes.spread((1 / moves).repeat(moves)[None])


class Policy(NamedTuple):
    moves: Floats  # a row of lanes for each row of `Graph.moves`
    illegal: bool = False  # whether it has an illegal move on any board


class Chunk:
    """Up to eight grids. Each agent is asked about them once, whoever it meets."""

    def __init__(self, game: Game, grids: Floats) -> None:
        self.game = game
        self.grids = grids
        self.graph = graph_of(game)
        self._odds = lanes.spread(grids)
        self._values = solve_in_lanes(self.graph, self._odds)
        self._policies: dict[object, Policy] = {}

    def measure(
        self, agent: Player, opponent: Player, with_costs: bool, with_worst: bool
    ) -> Result:
        """Costs are those against `optimal`, which must then be the opponent."""
        ours = self._policy(agent)
        theirs = self._policy(opponent)
        if ours.illegal or theirs.illegal:  # which the passes cannot count
            grids = GridBatch(self.game, np.array(self.grids))
            result = measure_reachable_boards(agent, opponent, grids, with_costs)
        else:
            win = self._pass(passes.chance_of_winning, ours.moves, theirs.moves)
            loss = self._pass(passes.chance_of_winning, theirs.moves, ours.moves)[..., ::-1]
            rates = np.stack([win, loss, np.maximum(1 - win - loss, 0)], axis=-1)
            best = seat_scores(self._values[self.graph.empty_board, : len(self.grids)])
            costs = [self._costs(ours.moves, theirs.moves)] if with_costs else []
            result = Result(rates, score_of(rates), best, costs)
        if with_worst:
            result.worst = self._pass(worst_score, ours.moves)
        return result

    def _policy(self, agent: Player) -> Policy:
        key = agent.hints.known_policy or id(agent)
        if key not in self._policies:
            self._policies[key] = self._find_policy(agent)
        return self._policies[key]

    def _find_policy(self, agent: Player) -> Policy:
        if agent.hints.known_policy == UNIFORM:
            return Policy(_uniform_policy(self.game))
        graph = self.graph
        table = agent.hints.greedy_table
        moves = lanes.empty(len(graph.moves))
        if needs_no_asking(agent):
            values = self._values if table is None else lanes.spread(table)
            passes.best_moves(graph, self._odds, values, moves)
            return Policy(moves)
        parts = []
        illegal = False
        together = max(1, _BOARDS_A_CALL // graph.live)
        for first in range(0, len(self.grids), together):
            grids = np.array(self.grids[first : first + together])
            states = np.tile(graph.states, (len(grids), 1))
            grid_index = np.arange(len(grids)).repeat(graph.live)
            positions = Positions(states, GridBatch(self.game, grids), grid_index)
            require_no_draws(agent, positions)
            answers = ask_exactly(agent, positions)
            parts.append(answers.probabilities)
            illegal |= bool(answers.faults)
        joined = parts[0] if len(parts) == 1 else np.concatenate(parts)
        passes.gather(graph, joined.reshape(len(self.grids), graph.live, -1), moves)
        return Policy(moves, illegal)

    def _costs(self, agent: Floats, optimal: Floats) -> Costs:
        graph = self.graph
        tables = lanes.empty(3, graph.boards)
        visits, their_visits, costs = tables
        visits[:] = 0
        their_visits[:] = 0
        passes.visits_and_costs(graph, self._odds, agent, optimal, self._values, *tables)
        by_grid = costs[: graph.live, : len(self.grids)]
        totals = by_grid @ np.ones(len(self.grids))
        boards = np.flatnonzero(totals > 0)
        grid = by_grid[boards].round(12).argmax(axis=1)
        played = np.full(len(boards), TO_BE_ASKED)
        found = costs[boards, grid], visits[boards, grid], grid, played
        return Costs(graph.states[boards], totals[boards], *found)

    def _pass(self, kernel: Callable[..., None], *policies: Floats) -> Floats:
        """What it finds for the empty board, with shape (grids, 1, seats)."""
        tables = lanes.empty(SEATS, self.graph.boards)
        kernel(self.graph, self._odds, *policies, *tables)
        return tables[:, self.graph.empty_board].T[: len(self.grids), None]
