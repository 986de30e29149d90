"""Finding out from a few grids whether exact figures would take too many questions.

That is settled before the grids are shared out, so it depends on neither workers nor the clock.
"""

import math

import numpy as np

from evaluate.analysis.chunks import needs_no_asking
from evaluate.analysis.reach import MOST_MOVES, TooManyBoards, limit_questions
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.solver.graph import graph_of, has_graph
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.lanes import WIDTH

BATCHED = 40  # so many boards in a batch count as one question
_GRIDS_A_SAMPLE = 100


def needs_too_many_questions(
    players: tuple[Player, Player], game: Game, grids: Floats | GridBatch, most: float
) -> bool:
    """Whether either player would spread its answer to more than `most` questions a grid."""
    limits = [_most_boards(player, most) for player in players]
    boards = graph_of(game).live if has_graph(game) else MOST_MOVES
    if len(grids) == 1 or min(limits) >= boards:  # then the limit on a layer's moves is enough
        return False
    count = min(math.ceil(len(grids) / _GRIDS_A_SAMPLE), WIDTH) if has_graph(game) else 1
    sample = np.arange(count) * len(grids) // count
    if not isinstance(grids, GridBatch):  # or else its solutions serve
        grids = GridBatch(game, grids[sample])
        sample = np.arange(count)
    try:
        limit_questions(*players, grids, sample, [count * limit for limit in limits])
    except TooManyBoards:
        return True
    return False


def _most_boards(player: Player, questions: float) -> float:
    if needs_no_asking(player):
        return math.inf
    return questions * BATCHED if player.batched else questions
