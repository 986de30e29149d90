"""The computer player of Cameron Sun's original game (2024), without its use of move history."""

import numpy as np

from ptt_env.agent.base import ScoringAgent
from ptt_env.games import Needs
from ptt_env.positions.base import Positions
from ptt_env.rules.base import BAD, BITS, COUNT, GOOD, LINE_SETS, NEUTRAL, NTH
from ptt_env.rules.small import Small
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import kernel

_WORTH_OF_MARKS = (1.0, 2.0, 10.0)
_NEUTRAL_PENALTY = 24


class Sun(ScoringAgent):
    """The original game's computer player: weighs a cell's lines by its odds."""

    name = "sun"
    version = 1
    games = Needs(states=(Small,))
    exact = True

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        scores = np.zeros((len(positions), 9))
        _score(positions.states, positions.grid_batch.grids, positions.grid_index, scores)
        return scores


@kernel
def _score(states: Ints, grids: Floats, grid_index: Ints, scores: Floats) -> None:
    for row in range(len(states)):
        mine, theirs = states[row, 0], states[row, 1]
        grid = grids[grid_index[row]]
        taken = mine | theirs
        for line in LINE_SETS:
            if line & mine and line & theirs:
                continue
            empty = line & ~taken
            worth = _WORTH_OF_MARKS[COUNT[line & taken]]
            if line & taken:
                for n in range(COUNT[empty]):
                    worth += max(grid[NTH[empty, n], GOOD], grid[NTH[empty, n], BAD])
            for n in range(COUNT[empty]):
                scores[row, NTH[empty, n]] += worth
        for cell in range(9):
            odds = grid[cell]
            score = scores[row, cell] * (odds[GOOD] - odds[BAD]) - _NEUTRAL_PENALTY * odds[NEUTRAL]
            scores[row, cell] = np.nan if BITS[taken, cell] else score
