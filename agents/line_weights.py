"""After the post "Tic-Tac-Toe AI Opponent with Set and Probability", 2020."""

import numpy as np

from ptt_env.agent import Agent
from ptt_env.games import Needs
from ptt_env.positions import Positions
from ptt_env.rules.base import BITS, FULL, HAS_LINE, LINE_SETS
from ptt_env.rules.small import Small
from ptt_support.arrays import Floats

_SETS = np.arange(FULL + 1)[:, None]
_COMPLETES = HAS_LINE[_SETS | 1 << np.arange(9)]  # [marks, cell]
_FREE_LINES = (_SETS & LINE_SETS == 0) @ BITS[LINE_SETS]  # [the opponent's marks, cell]
_WINNING = (100 * _COMPLETES).astype(np.int8)
_OTHERWISE = np.where(_COMPLETES, 50, _FREE_LINES).astype(np.int8)


class LineWeights(Agent):
    """Completes a line, else blocks one, else takes the cell on the most free lines."""

    name = "line-weights"
    version = 1
    games = Needs(states=(Small,))
    exact = True

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        mine, theirs = positions.states.T
        return np.where(positions.legal, np.maximum(_WINNING[mine], _OTHERWISE[theirs]), np.nan)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        lowest_best = np.fmax(self.scores(positions, rng), -1).argmax(axis=1)
        return np.eye(9)[lowest_best]  # type: ignore[no-any-return]
