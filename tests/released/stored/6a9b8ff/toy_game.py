"""A game from outside the package: on two rows of five, whoever gets three in a row loses."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ptt_env.games import Drawing, Game, register_game
from ptt_env.rules.base import BAD, GOOD, LIVE, LOST, TIED, WON

DRAWING = Drawing(rows=2, columns=5)
LINES = DRAWING.lines(3)
MASKS = [sum(1 << cell for cell in line) for line in LINES]
HAS_LINE = np.array([any(marks & mask == mask for mask in MASKS) for marks in range(1024)])


class Avoid(NamedTuple):
    mine: int
    theirs: int

    def load(self, row):
        return Avoid(row[0], row[1])

    def boards(self):
        return 1

    def board_cells(self):
        return 10

    def marks(self, board):
        return self.mine, self.theirs

    def in_play(self):
        return 1

    def play(self, action, outcome):
        mine = self.mine | int(outcome == GOOD) << action
        return Avoid(self.theirs | int(outcome == BAD) << action, mine)

    def turned(self):
        return Avoid(self.theirs, self.mine)

    def result(self):
        if HAS_LINE[self.mine]:
            return LOST
        if HAS_LINE[self.theirs]:
            return WON
        return TIED if self.mine | self.theirs == 1023 else LIVE


AVOID = Game(
    name="avoid",
    cells=10,
    has_odds=True,
    start=Avoid(0, 0),
    drawing=DRAWING,
    lines=LINES,
    symmetries=DRAWING.symmetries(),
    env_id="toy/Avoid-v0",
)
register_game(AVOID)
SOLVER = "ptt_env.solver.backward:GraphSolver"
register_game(replace(AVOID, name="avoid-solved", solver=SOLVER, env_id=None))
