"""The player of a table that `train.td` learned."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from agents.learned import Learned, Weights, games_on_the_board_of, weight_files, weights_by_game
from agents.odds_table import odds_table, score_moves
from ptt_env.agent.base import Hints, ScoringAgent
from ptt_env.games import Game, Needs, get_game
from ptt_env.positions.base import Positions
from ptt_env.rules.small import Small
from ptt_env.solver.graph import graph_of, move_values
from ptt_support.arrays import Floats
from ptt_support.settings import Option
from ptt_support.storage import read_arrays, reading


class TablePlayer(ScoringAgent):
    """Takes the move with the best expected successor, under this game's odds."""

    name = "td"
    exact = True

    def __init__(self, values: Floats, trained_on: Game, sees_odds: bool = False) -> None:
        """`values` is what each board of the game's `Graph` is worth to whoever moves on it.

        If it `sees_odds`, they are the weights of an `OddsTable`.
        """
        self.games = games_on_the_board_of(trained_on)
        self.sees_odds = sees_odds
        if sees_odds:
            shape = odds_table(trained_on).weights.shape
        else:
            shape = (1, graph_of(trained_on).boards)
        self.values = np.array(values, np.float64).reshape(shape)
        if not np.isfinite(self.values).all():
            raise ValueError("the table holds values that are not finite")
        if not sees_odds:
            self.hints = Hints(greedy_table=self.values)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.prepare(positions.game)
        if self.sees_odds:
            return score_moves(self.values, positions)
        grids = positions.grid_batch.grids
        return move_values(
            positions.game, positions.states, grids, positions.grid_index, self.values
        )


@dataclass
class TD(Learned[TablePlayer], ScoringAgent):
    """A tabular temporal-difference learner.

    After Sutton and Barto, "Reinforcement Learning: An Introduction", section 1.5.
    """

    name = "td"
    version = 2
    exact = True
    games = Needs(solver=True, states=(Small,))  # for the shipped tables

    run: Annotated[str | None, Option("a run folder; by default the shipped table")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        tables = map(_read_table, weight_files("td", self.run))
        self.use(weights_by_game(tables, games_on_the_board_of))

    @property
    def values(self) -> Floats:
        """The table of the run, or the shipped one for the game with odds."""
        return next(iter(self.learned.values())).model.values

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        self.hints = self.model_for(game).hints

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.model_for(positions.game).scores(positions, rng)


def _read_table(path: Path) -> Weights[TablePlayer]:
    with reading(path):
        record, arrays = read_arrays(path, "td weights")
        game = get_game(record["config"]["game"])
        sees_odds = record["config"]["features"] == "odds"
        return Weights(TablePlayer(arrays["values"], game, sees_odds), path, game)
