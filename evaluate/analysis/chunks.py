"""Asking agents about every live board of a few grids, and sweeping their answers."""

import functools
from collections.abc import Iterator

import numpy as np

from evaluate.analysis import sweeps
from ptt_env.agent import SUM_TOLERANCE, Agent, ask
from ptt_env.baselines import Optimal
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.positions import Positions
from ptt_env.solver.base import require_solvable
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from ptt_support import lanes
from ptt_support.arrays import Floats
from ptt_support.errors import PttError


def require_exact(agent: Agent, game: Game) -> None:
    require_solvable(game)
    agent.prepare(game)
    if not agent.exact:
        raise PttError(
            f"{agent} does not report its true move probabilities, so it has no exact figures; "
            "enter it in a tournament, or if it makes no random draws use as_agent(f, exact=True)"
        )


@functools.cache
def _every_board(game: Game, count: int) -> Positions:
    graph = graph_of(game)
    states, grid_index = np.tile(graph.states, (count, 1)), np.arange(count).repeat(graph.live)
    positions = Positions(states, GridBatch(game, np.empty((0, game.cells, 3))), grid_index)
    _ = positions.board, positions.legal  # the same on any grids, so made once
    return positions


class Chunk:
    """Up to eight grids. Figures have the shape (grids, 2): as the starter, and moving second."""

    def __init__(self, game: Game, grids: Floats) -> None:
        self.count, self.graph = len(grids), graph_of(game)
        self.positions = _every_board(game, self.count).select(slice(None))
        self.positions.grid_batch = GridBatch(game, np.array(grids))
        self._odds = lanes.spread(grids)
        self._agent_turn, self._opponent_turn = lanes.empty(2, self.graph.boards)

    def policy(self, agent: Agent) -> Floats:
        policy = lanes.empty(len(self.graph.moves))
        if type(agent) is Optimal:
            sweeps.best_moves(self.graph, self._odds, self._values, policy)
            return policy
        self._require_no_draws(agent)
        probabilities = ask(agent, self.positions, np.random.default_rng(0))
        sweeps.gather(self.graph, probabilities.reshape(self.count, self.graph.live, -1), policy)
        return policy

    def _require_no_draws(self, agent: Agent) -> None:
        openings = self.positions.select(slice(-32, None))
        once, again = (ask(agent, openings, np.random.default_rng(seed)) for seed in (1, 2))
        if np.abs(once - again).max() > SUM_TOLERANCE:
            raise AgentError(
                f"{agent} claims to be exact, but answers the same board differently; "
                "return its probabilities, not a draw from them"
            )

    def best_scores(self) -> Floats:
        """The scores of optimal against optimal."""
        starter = self._values[self.graph.empty_board, : self.count]
        return np.stack([starter, 1 - starter], axis=1)

    def payoff(
        self, agent: Floats, opponent: Floats, win: float, loss: float, tie: float
    ) -> Floats:
        tables = self._agent_turn, self._opponent_turn
        sweeps.expected_payoff(self.graph, self._odds, agent, opponent, (win, loss, tie), *tables)
        return self._by_seat()

    def score(self, agent: Floats, opponent: Floats) -> Floats:
        return self.payoff(agent, opponent, 1.0, 0.0, 0.5)

    def rates(self, agent: Floats, opponent: Floats) -> Floats:
        """Shape (grids, 2, 3): win, loss and tie."""
        win = self.payoff(agent, opponent, 1.0, 0.0, 0.0)
        loss = self.payoff(agent, opponent, 0.0, 1.0, 0.0)
        return np.stack([win, loss, np.maximum(1 - win - loss, 0)], axis=-1)

    def worst_score(self, agent: Floats) -> Floats:
        sweeps.worst_score(self.graph, self._odds, agent, self._agent_turn, self._opponent_turn)
        return self._by_seat()

    def gaps(self, agent: Floats, optimal: Floats) -> Floats:
        """Shape (grids, 2): regret and exploitability, with a fair coin for the first move."""
        scores = self.score(agent, optimal), self.worst_score(agent)
        return 0.5 - np.mean(scores, axis=2).T  # type: ignore[no-any-return]

    def visits_and_costs(self, agent: Floats, optimal: Floats) -> tuple[Floats, Floats]:
        """Each of shape (live boards, grids); see `sweeps.visits_and_costs`."""
        visits, costs = lanes.empty(2, self.graph.boards)
        visits[:] = self._opponent_turn[:] = 0
        sweeps.visits_and_costs(
            self.graph, self._odds, agent, optimal, self._values, visits, self._opponent_turn, costs
        )
        return visits[: self.graph.live, : self.count], costs[: self.graph.live, : self.count]

    @functools.cached_property
    def _values(self) -> Floats:
        return lanes.spread(self.positions.grid_batch.tables(np.arange(self.count)))

    def _by_seat(self) -> Floats:
        return np.stack(
            [self._agent_turn[self.graph.empty_board], self._opponent_turn[self.graph.empty_board]],
            1,
        )[: self.count]


def chunks(game: Game, grids: Floats) -> Iterator[Chunk]:
    for first in range(0, len(grids), lanes.WIDTH):
        yield Chunk(game, grids[first : first + lanes.WIDTH])
