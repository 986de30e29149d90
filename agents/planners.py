"""Agents for hidden odds, which guess the grid from the draws and play the best reply for it."""

import abc

import numpy as np

from ptt_env.agent.base import Hints, ScoringAgent
from ptt_env.games import Needs
from ptt_env.grids.samplers import SAMPLERS, cell_odds
from ptt_env.grids.source import DEFAULT_SAMPLER
from ptt_env.positions.base import Positions
from ptt_env.positions.blind import BlindPositions
from ptt_env.positions.labels import move_values
from ptt_support.arrays import Floats, Ints

_ODDS, _PRIOR = cell_odds(SAMPLERS[DEFAULT_SAMPLER])
_LOG_ODDS = np.log(np.maximum(_ODDS, 1e-300))  # so that no draws of a chance of 0 weigh nothing


def posterior(counts: Ints) -> Floats:
    """For counts of shape (..., 3), the chance of each row of `_ODDS`."""
    logs = counts @ _LOG_ODDS.T
    weights = _PRIOR * np.exp(logs - logs.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]


class Planner(ScoringAgent):
    games = Needs(solver=True, hidden=True)
    version = 1
    exact = True
    hints = Hints(uses_solver=True)

    @abc.abstractmethod
    def guess(self, counts: Ints, rng: np.random.Generator) -> Floats:
        """A grid for each position, or one for all."""

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        assert isinstance(positions, BlindPositions)
        if not len(positions):
            return np.empty(positions.legal.shape)
        guesses = self.guess(positions.counts, rng)
        values = move_values(positions.board, guesses, game=positions.game)
        return np.where(positions.legal, values, np.nan)


class PriorMean(Planner):
    """The best reply for the mean grid, whatever the draws."""

    name = "prior-mean"

    def guess(self, counts: Ints, rng: np.random.Generator) -> Floats:
        return np.tile(_PRIOR @ _ODDS, (counts.shape[1], 1))


class Thompson(Planner):
    """The best reply for a grid that is drawn from the posterior, anew at each move."""

    name = "thompson"
    exact = False

    def guess(self, counts: Ints, rng: np.random.Generator) -> Floats:
        passed = posterior(counts).cumsum(axis=-1)[..., :-1] < rng.random((*counts.shape[:2], 1))
        return _ODDS[passed.sum(axis=-1)]  # type: ignore[no-any-return]


class PosteriorMean(Planner):
    """The best reply for the posterior's mean grid."""

    name = "posterior-mean"

    def guess(self, counts: Ints, rng: np.random.Generator) -> Floats:
        return posterior(counts) @ _ODDS
