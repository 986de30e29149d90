"""After the post "Tic-Tac-Toe AI Opponent with Set and Probability", 2020."""

import functools

import numpy as np

from ptt_env.agent.base import Agent
from ptt_env.games import Game, Needs
from ptt_env.positions.base import Positions
from ptt_env.rules.rectangle import Rectangle
from ptt_env.rules.small import Small
from ptt_support.arrays import Bytes, Floats

_WIN = 100
_BLOCK = 50  # more than any count of free lines


@functools.cache
def _rankings(game: Game) -> tuple[Bytes, Bytes]:
    """Each cell's worth, by the mover's set of marks and by the opponent's. The larger counts."""
    sets = np.arange(2**game.cells)[:, None]
    bits = 1 << np.arange(game.cells)
    lines = np.array([bits[list(line)].sum() for line in game.lines])
    has_line = ((sets & lines) == lines).any(axis=1)  # [set]
    completes = has_line[sets | bits]  # [set, cell]
    is_free = (sets & lines) == 0  # [set, line]
    passes_through = (lines[:, None] & bits) > 0  # [line, cell]
    free_lines = is_free.astype(np.int8) @ passes_through
    by_mine = np.where(completes, _WIN, 0)
    by_theirs = np.where(completes, _BLOCK, free_lines)
    return by_mine.astype(np.int8), by_theirs.astype(np.int8)


class LineWeights(Agent):
    """Completes a line, else blocks one, else takes the cell on the most free lines."""

    name = "line-weights"
    version = 1
    games = Needs(states=(Small, Rectangle))
    exact = True

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        mine, theirs = positions.states.T[:2]
        by_mine, by_theirs = _rankings(positions.game)
        return np.where(positions.legal, np.maximum(by_mine[mine], by_theirs[theirs]), np.nan)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        lowest_best = np.fmax(self.scores(positions, rng), -1).argmax(axis=1)
        return np.eye(positions.game.cells)[lowest_best]  # type: ignore[no-any-return]
