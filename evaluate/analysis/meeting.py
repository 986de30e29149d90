"""What each of the three methods of analysis finds out about an agent and one opponent."""

from dataclasses import dataclass, field

import numpy as np

from evaluate.analysis.blunders import Costs
from ptt_env.positions import Positions
from ptt_support.arrays import Floats

SEATS = 2  # the agent starts, or moves second


@dataclass
class Meeting:
    """Arrays begin with the axes (grids, rounds, seats). Only an estimate has several rounds."""

    rates: Floats  # and then win, loss and tie
    score: Floats
    best: Floats  # the score that perfect play would have against perfect play
    costs: list[Costs] = field(default_factory=list)  # with grids numbered from 0
    worst: Floats | None = None  # the score against the best reply
    estimated: bool = False

    @property
    def mean_rates(self) -> Floats:
        """Shape (grids, 3), with a fair coin for the first move."""
        return self.rates.mean(axis=(1, 2))  # type: ignore[no-any-return]

    @property
    def gaps(self) -> Floats:
        """Regret and exploitability along a last axis, if the opponent was `optimal`."""
        worst = np.nan if self.worst is None else self.worst
        return np.stack(np.broadcast_arrays(self.best - self.score, self.best - worst), axis=-1)


def score_of(rates: Floats) -> Floats:
    return rates @ [1, 0, 0.5]


def seat_scores(starter: Floats) -> Floats:
    """Shape (grids, 1, seats), from the starter's score on each grid."""
    return np.stack([starter, 1 - starter], axis=-1)[:, None]


def given_away(positions: Positions, probabilities: Floats) -> Floats:
    """How far these choices fall short of the best move, in each position."""
    values = positions.grid_batch.move_values(positions.states, positions.grid_index)
    expected = np.einsum("ij,ij->i", probabilities, np.fmax(values, 0))
    return np.fmax.reduce(values, axis=1) - expected  # type: ignore[no-any-return]
