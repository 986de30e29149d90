"""The `mcts` agent's options, and its calls to the two searches."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from agents.mcts import by_evaluator, by_playouts
from agents.mcts.tree import COLUMNS, Tree
from agents.searching import in_slices
from agents.value_network.guided import EvaluatorOption, Guided
from ptt_env.agent.base import ScoringAgent
from ptt_env.positions.base import Positions
from ptt_env.rules.dice import new_stream
from ptt_support.arrays import Floats
from ptt_support.settings import Option

MOST_SIMULATIONS = 200_000
_TRUST = 0.2  # scales the exploration, since an evaluator errs far less than a playout


@dataclass
class MCTS(Guided, ScoringAgent):
    """Monte Carlo tree search with random playouts; plays the most visited move."""

    name = "mcts"
    version = 1

    simulations: Annotated[
        int,
        Option("playouts for each move, or positions to evaluate", low=1, high=MOST_SIMULATIONS),
    ] = 1000
    exploration: Annotated[float, Option("UCT's constant, for results of ±1", low=0, high=100)] = (
        1.0
    )
    evaluator: EvaluatorOption = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.evaluator is not None:
            self.exact = True

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """Each move's share of the visits, plus 1 for a proven win, minus 1 for a proven loss.

        With an evaluator, each move's expected score.
        """
        if self.learned:
            return self._evaluated_scores(positions)
        game = positions.game
        shares = np.full(positions.legal.shape, np.nan)
        rows = np.empty(((self.simulations + 1) * game.cells, COLUMNS), np.int32)
        path = np.empty(self.simulations + 1, np.int64)
        tree = Tree(rows, path, new_stream(rng), self.exploration, game.has_odds)
        grids = positions.grid_batch.grids
        for part in in_slices(positions, shares, 100_000 // self.simulations):
            by_playouts.search(game.start, tree, self.simulations, grids, *part)
        return shares

    def _evaluated_scores(self, positions: Positions) -> Floats:
        game = positions.game
        scores = np.full(positions.legal.shape, np.nan)
        most = self.simulations + game.cells  # a row costs at least one evaluation
        rows = np.empty((most, COLUMNS), np.int32)
        worths = np.empty((most, 4))
        path = np.empty((most, 3), np.int64)
        tree = Tree(rows, path, np.empty(1, np.uint64), _TRUST * self.exploration, game.has_odds)
        evaluator = self.model_for(game).evaluator()
        grids = positions.grid_batch.grids
        for part in in_slices(positions, scores, 100_000 // self.simulations):
            if self.simulations == 1:
                by_evaluator.look_one_ahead(game.start, evaluator, grids, *part)
            else:
                budget = self.simulations
                by_evaluator.search(game.start, tree, worths, evaluator, budget, grids, *part)
        return scores
