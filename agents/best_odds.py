"""The simplest rule of thumb for the games with odds."""

import numpy as np

from ptt_env.agent.base import ScoringAgent
from ptt_env.games import Needs
from ptt_env.positions.base import Positions
from ptt_env.rules.base import BAD, GOOD
from ptt_support.arrays import Floats


class BestOdds(ScoringAgent):
    """Takes the cell with the highest good − bad, and ignores the lines."""

    name = "best-odds"
    version = 1
    games = Needs(odds=True)
    exact = True

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        worth = positions.grids[:, :, GOOD] - positions.grids[:, :, BAD]
        return np.where(positions.legal, worth[positions.grid_index], np.nan)
