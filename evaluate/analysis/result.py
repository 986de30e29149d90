"""What each of the three methods of analysis finds out about an agent and one opponent."""

from dataclasses import dataclass, field

import numpy as np

from evaluate.analysis.blunders import Costs, Values
from ptt_support.arrays import Floats

SEATS = 2  # the agent starts, or moves second


@dataclass
class Result:
    """Arrays begin with the axes (grids, rounds, seats). Only an estimate has several rounds."""

    rates: Floats  # and then win, loss and tie
    score: Floats
    best: Floats  # the score that perfect play would have against perfect play
    costs: list[Costs] = field(default_factory=list)  # with grids numbered from 0
    illegal: float = 0.0  # the share of games that the agent loses by an illegal move
    reason: str = ""  # of one such move
    worst: Floats | float = np.nan  # the score against the best reply
    estimated: bool = False
    values: Values = field(default_factory=dict)

    @property
    def figures(self) -> Floats:
        """FIGURES along a last axis. The last two mean something only against `optimal`."""
        gaps = self.best - self.score, self.best - self.worst
        columns = np.broadcast_arrays(*np.moveaxis(self.rates, -1, 0), self.score, *gaps)
        return np.stack(columns, axis=-1)


def score_of(rates: Floats) -> Floats:
    return rates @ [1, 0, 0.5]


def seat_scores(starter: Floats) -> Floats:
    """Shape (grids, 1, seats), from the starter's score on each grid."""
    return np.stack([starter, 1 - starter], axis=-1)[:, None]
