"""After the post "Tic-Tac-Toe AI Opponent with Set and Probability", 2020."""

import functools

import numpy as np

from ptt_env.agent.base import Agent
from ptt_env.games import Game, Needs
from ptt_env.positions.base import Positions
from ptt_env.rules.rectangle import Rectangle
from ptt_env.rules.small import Small
from ptt_support.arrays import Bytes, Floats


@functools.cache
def _rankings(game: Game) -> tuple[Bytes, Bytes]:
    """Each cell's worth, by the mover's set of marks and by the opponent's. The larger counts."""
    sets, bits = np.arange(2**game.cells)[:, None], 1 << np.arange(game.cells)
    lines = np.array([bits[list(line)].sum() for line in game.lines])
    has_line = (sets & lines == lines).any(axis=1)
    completes = has_line[sets | bits]
    free_lines = (sets & lines == 0).astype(np.int8) @ (lines[:, None] & bits > 0)
    return (100 * completes).astype(np.int8), np.where(completes, 50, free_lines).astype(np.int8)


class LineWeights(Agent):
    """Completes a line, else blocks one, else takes the cell on the most free lines."""

    name = "line-weights"
    version = 1
    games = Needs(states=(Small, Rectangle))
    exact = True

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        (mine, theirs), (winning, otherwise) = positions.states.T[:2], _rankings(positions.game)
        return np.where(positions.legal, np.maximum(winning[mine], otherwise[theirs]), np.nan)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        lowest_best = np.fmax(self.scores(positions, rng), -1).argmax(axis=1)
        return np.eye(positions.game.cells)[lowest_best]  # type: ignore[no-any-return]
