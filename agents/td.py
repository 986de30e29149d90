"""The player of a table that `train.td` learned."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from agents.learned import SHIPPED, games_on_the_board_of
from agents.odds_table import odds_table, score_moves
from ptt_env.agent.base import Hints, ScoringAgent
from ptt_env.games import Game, Needs, get_game
from ptt_env.loading.run_files import weights_path
from ptt_env.positions.base import Positions
from ptt_env.rules.small import Small
from ptt_env.solver.graph import graph_of, move_values
from ptt_support.arrays import Floats
from ptt_support.settings import Option
from ptt_support.storage import read_arrays, reading


class TablePlayer(ScoringAgent):
    """Takes the move with the best expected successor, under this game's odds."""

    name = "td"
    version = 1
    exact = True

    def __init__(self, values: Floats, trained_on: Game, sees_odds: bool = False) -> None:
        """`values` is what each board of the game's `Graph` is worth to whoever moves on it.

        If it `sees_odds`, they are the weights of an `OddsTable`.
        """
        self.games, self.sees_odds = games_on_the_board_of(trained_on), sees_odds
        shape = (
            odds_table(trained_on).weights.shape if sees_odds else (1, graph_of(trained_on).boards)
        )
        self.values = np.array(values, np.float64).reshape(shape)
        if not np.isfinite(self.values).all():
            raise ValueError("the table holds values that are not finite")
        if not sees_odds:
            self.hints = Hints(greedy_table=self.values)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        if self.sees_odds:
            return score_moves(self.values, positions)
        shown = positions.states, positions.grid_batch.grids, positions.grid_index
        return move_values(positions.game, *shown, self.values)


@dataclass
class TD(TablePlayer):
    """A tabular temporal-difference learner.

    After Sutton and Barto, "Reinforcement Learning: An Introduction", section 1.5.
    """

    games = Needs(solver=True, states=(Small,))  # for the shipped table

    run: Annotated[str | None, Option("a run folder; by default the shipped table")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        path = weights_path(self.run) if self.run else SHIPPED / "td.npz"
        self.files = (path,)
        with reading(path):
            record, arrays = read_arrays(path, "td weights")
            game, features = get_game(record["config"]["game"]), record["config"].get("features")
            super().__init__(arrays["values"], game, sees_odds=features == "odds")
