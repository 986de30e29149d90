"""What a strategy asks of either engine."""

from typing import NamedTuple

import numpy as np

from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats, Ints

ALL_LINES = 0xFF
WIN, LOSE, WIN_MINUS_LOSE = range(3)  # the last is asked of the mended model
GOAL_NAMES = ("P(win)", "P(lose)", "P(win) − P(lose)")


class Queries(NamedTuple):
    """For each position, the goal's chance given each candidate as the first pick."""

    positions: Positions
    candidates: Ints  # a set of cells for each position
    counted: Ints  # a set of lines for each position
    goal: int
    horizon: int

    def blank_answers(self) -> Floats:
        return np.full((len(self.positions), 9), np.nan)
