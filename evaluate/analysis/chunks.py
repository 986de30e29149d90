"""Asking agents about every live board of a few grids, and sweeping their answers."""

import functools
from collections.abc import Iterator

import numpy as np

from evaluate.analysis import sweeps
from ptt_env.agent import SUM_TOLERANCE, Agent, ask
from ptt_env.arrays import Floats
from ptt_env.baselines import Optimal
from ptt_env.errors import AgentError, PttError
from ptt_env.games import Game
from ptt_env.grids.batch import GridBatch
from ptt_env.positions import Positions
from ptt_env.solver import lanes
from ptt_env.solver.graph import BOARDS, EMPTY_BOARD, LIVE_BOARDS, graph


def require_solvable(game: Game) -> None:
    if not game.solvable:
        raise PttError(f"{game} is not solved; exact figures exist for probabilistic and classic")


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
    states, grid_index = np.tile(graph().states, (count, 1)), np.arange(count).repeat(LIVE_BOARDS)
    positions = Positions(game, states, GridBatch(np.empty((0, 9, 3))), grid_index)
    _ = positions.board, positions.legal  # the same on any grids, so made once
    return positions


class Chunk:
    """Up to eight grids. Figures have the shape (grids, 2): as the starter, and moving second."""

    def __init__(self, game: Game, grids: Floats) -> None:
        self.count = len(grids)
        self.positions = _every_board(game, self.count).select(slice(None))
        self.positions.odds = GridBatch(np.array(grids))
        self._odds = lanes.spread(grids)
        self._ahead, self._behind = lanes.empty(2, BOARDS)

    def policy(self, agent: Agent) -> Floats:
        policy = lanes.empty(len(graph().moves))
        if type(agent) is Optimal:
            sweeps.best_moves(graph(), self._odds, self._values, policy)
            return policy
        self._require_no_draws(agent)
        probabilities = ask(agent, self.positions, np.random.default_rng(0))
        sweeps.gather(graph(), probabilities.reshape(self.count, LIVE_BOARDS, 9), policy)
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
        starter = self._values[EMPTY_BOARD, : self.count]
        return np.stack([starter, 1 - starter], axis=1)

    def payoff(
        self, agent: Floats, opponent: Floats, win: float, loss: float, tie: float
    ) -> Floats:
        tables = self._ahead, self._behind
        sweeps.expected_payoff(graph(), self._odds, agent, opponent, (win, loss, tie), *tables)
        return self._by_seat()

    def score(self, agent: Floats, opponent: Floats) -> Floats:
        return self.payoff(agent, opponent, 1.0, 0.0, 0.5)

    def rates(self, agent: Floats, opponent: Floats) -> Floats:
        """Shape (grids, 2, 3): win, loss and tie."""
        win = self.payoff(agent, opponent, 1.0, 0.0, 0.0)
        loss = self.payoff(agent, opponent, 0.0, 1.0, 0.0)
        return np.stack([win, loss, np.maximum(1 - win - loss, 0)], axis=-1)

    def worst_score(self, agent: Floats) -> Floats:
        sweeps.worst_score(graph(), self._odds, agent, self._ahead, self._behind)
        return self._by_seat()

    def gaps(self, agent: Floats, optimal: Floats) -> Floats:
        """Shape (grids, 2): regret and exploitability, with a fair coin for the first move."""
        scores = self.score(agent, optimal), self.worst_score(agent)
        return 0.5 - np.mean(scores, axis=2).T  # type: ignore[no-any-return]

    def visits_and_costs(self, agent: Floats, optimal: Floats) -> tuple[Floats, Floats]:
        """Each of shape (LIVE_BOARDS, grids); see `sweeps.visits_and_costs`."""
        visits, costs = lanes.empty(2, BOARDS)
        visits[:] = self._behind[:] = 0
        sweeps.visits_and_costs(
            graph(), self._odds, agent, optimal, self._values, visits, self._behind, costs
        )
        return visits[:LIVE_BOARDS, : self.count], costs[:LIVE_BOARDS, : self.count]

    @functools.cached_property
    def _values(self) -> Floats:
        return lanes.spread(self.positions.odds.values(np.arange(self.count)))

    def _by_seat(self) -> Floats:
        return np.stack([self._ahead[EMPTY_BOARD], self._behind[EMPTY_BOARD]], 1)[: self.count]


def chunks(game: Game, grids: Floats) -> Iterator[Chunk]:
    for first in range(0, len(grids), lanes.WIDTH):
        yield Chunk(game, grids[first : first + lanes.WIDTH])
