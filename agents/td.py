"""The player of a table that `train.td` learned."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ptt_env.agent import Agent
from ptt_env.arrays import Floats
from ptt_env.games import SMALL_GAMES
from ptt_env.options import Option
from ptt_env.positions import Positions
from ptt_env.solver.graph import BOARDS
from ptt_env.solver.greedy import best_moves, move_values
from ptt_env.storage import read_arrays, reading, weights_path

SHIPPED = Path(__file__).with_name("weights")


class TablePlayer(Agent):
    """Takes the move with the best expected successor, under this game's odds."""

    name = "td"
    games = SMALL_GAMES
    exact = True

    def __init__(self, values: Floats) -> None:
        """`values`, shape (BOARDS,), is what each board is worth to an opponent who moves on it."""
        self.values = np.array(values, np.float64).reshape(1, BOARDS)
        if not np.isfinite(self.values).all():
            raise ValueError("the table holds values that are not finite")

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        return best_moves(positions, self.values)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        return move_values(positions, self.values)


@dataclass
class TD(TablePlayer):
    """A tabular temporal-difference learner.

    After Sutton and Barto, "Reinforcement Learning: An Introduction", section 1.5.
    """

    run: Annotated[str | None, Option("a run folder; by default the shipped table")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        path = weights_path(self.run) if self.run else SHIPPED / "td.npz"
        self.files = (path,)
        with reading(path):
            super().__init__(read_arrays(path, "td weights")[1]["values"])
