"""Positions to search from, for the benchmarks and the tests."""

import numpy as np

from evaluate.arena.duels import largest_block
from ptt_env import Positions, sample_grids
from ptt_env.games import get_game
from ptt_env.solver.grid_batch import GridBatch


def random_positions(name, count, seed=0, rule="standard", fewest=0, under=None):
    """Live positions from random play, each on a grid of its own unless those are large."""
    game, rng = get_game(name, rule), np.random.default_rng(seed)
    states = []
    while len(states) < count:
        state = game.start
        for _ in range(rng.integers(fewest, under or game.cells * 3 // 4 + 2)):
            outcome = rng.choice([0, 0, 0, 1, 2]) if game.has_odds else 0
            state = state.play(int(rng.choice(np.flatnonzero(game.legal(state)))), int(outcome))
            if state.result():
                break
        else:
            states.append(state)
    grids = GridBatch(game, sample_grids(min(count, largest_block(game)), seed=seed, game=name))
    return Positions(np.array(states, np.int64), grids, np.arange(count) % len(grids))
