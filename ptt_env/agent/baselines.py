"""The two agents that mark the ends of the scale."""

import numpy as np

from ptt_env.agent.base import PERFECT, UNIFORM, Agent, Hints, ScoringAgent
from ptt_env.games import Needs
from ptt_env.positions.base import Positions
from ptt_support.arrays import Bools, Floats
from ptt_support.compiled import kernel


class Random(Agent):
    """Uniform over the legal moves."""

    name = "random"
    version = 1
    exact = True
    hints = Hints(known_policy=UNIFORM)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        probabilities = np.empty(positions.legal.shape)
        _share_equally(positions.legal, probabilities)
        return probabilities


@kernel
def _share_equally(legal: Bools, probabilities: Floats) -> None:
    """A tournament of quick agents takes a sixth longer with `best_moves` in its place."""
    for row in range(len(legal)):
        count = 0
        for action in range(legal.shape[1]):
            count += legal[row, action]
        share = 1.0 / count
        for action in range(legal.shape[1]):
            probabilities[row, action] = share * legal[row, action]


class Optimal(ScoringAgent):
    """The exact solver's best moves."""

    name = "optimal"
    version = 1
    games = Needs(solver=True)
    exact = True
    hints = Hints(known_policy=PERFECT, uses_solver=True)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        return positions.move_values()
