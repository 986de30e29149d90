"""After Kevin Jacobs, "Tic-Tac-AI"."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from agents.searching import in_slices, outcome_of, playout
from ptt_env.agent.base import ScoringAgent
from ptt_env.games import OPEN_GAMES
from ptt_env.positions.base import Positions
from ptt_env.rules.base import State
from ptt_env.rules.dice import new_stream
from ptt_env.rules.moves import count_moves, nth_move
from ptt_support.arrays import Floats, Ints, Stream
from ptt_support.compiled import kernel
from ptt_support.settings import Option


@dataclass
class ForwardSampling(ScoringAgent):
    """Random playouts from each move; takes the one that loses the fewest."""

    name = "forward-sampling"
    version = 1
    games = OPEN_GAMES

    samples: Annotated[int, Option("playouts for each move", low=1, high=100_000)] = 100
    tie: Annotated[float, Option("what a tie is worth, where a win is 1", low=0, high=1)] = 1.0

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        game = positions.game
        grids = positions.grid_batch.grids
        stream = new_stream(rng)
        scores = np.full(positions.legal.shape, np.nan)
        for part in in_slices(positions, scores, 10_000 // self.samples):
            _sample(game.start, game.has_odds, grids, stream, self.samples, self.tie, *part)
        return scores


@kernel
def _sample(
    start: State,
    has_odds: bool,
    grids: Floats,
    stream: Stream,
    samples: int,
    tie: float,
    states: Ints,
    grid_index: Ints,
    scores: Floats,
) -> None:
    for row in range(len(states)):
        state = start.load(states[row])
        grid = grids[grid_index[row]]
        for n in range(count_moves(state)):
            action = nth_move(state, n)
            wins = ties = 0
            for _ in range(samples):
                after = state.play(action, outcome_of(action, grid, has_odds, stream))
                theirs = playout(after, grid, has_odds, stream)
                wins += theirs < 0
                ties += theirs == 0
            scores[row, action] = (wins + tie * ties) / samples
