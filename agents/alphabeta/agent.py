"""The alpha-beta agent's options, and its calls to the search."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from agents.alphabeta.evaluation import OwnEvaluation, cell_weights
from agents.alphabeta.search import Search, search_all
from agents.searching import in_slices
from agents.value_network.guided import EvaluatorOption, Guided
from ptt_env.games import Game
from ptt_env.loading.user_code import load_member
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, brief
from ptt_support.settings import Option


@dataclass
class AlphaBeta(Guided):
    """Depth-limited alpha-beta, or expectiminimax where there are odds."""

    name = "alphabeta"
    version = 1
    exact = True

    depth: Annotated[int | None, Option("turns to search; the default suits the game", low=1)] = (
        None
    )
    ordering: Annotated[bool, Option("try promising moves first")] = True
    pruning: Annotated[bool, Option("skip moves that cannot matter")] = True
    evaluation: Annotated[
        Any, Option("file.py:function that scores a board for the mover, within ±500")
    ] = None
    evaluator: EvaluatorOption = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.evaluation is not None and self.evaluator is not None:
            raise PttError("give an evaluation or an evaluator, not both")
        if isinstance(self.evaluation, str):
            code, _, member = self.evaluation.rpartition(":")
            if not code:
                raise PttError("write evaluation as file.py:function or module:function")
            self.evaluation = load_member(code, member)
            self.files = (Path(code),) if code.endswith(".py") else ()
        if self.evaluation is not None and not callable(self.evaluation):
            raise PttError(f"evaluation must be a function, not {brief(self.evaluation)}")

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        self._depth(game)

    def _depth(self, game: Game) -> int:
        default, limit = game.search_depths  # beyond the limit, one move can take minutes
        if self.depth and self.depth > limit:
            raise PttError(f"alphabeta: on {game}, depth must be at most {limit}, not {self.depth}")
        return self.depth or default

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return np.isfinite(self.search(positions, every_move=False)[0]).astype(np.float64)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.search(positions, every_move=True)[0]

    def search(self, positions: Positions, every_move: bool) -> tuple[Floats, int]:
        """The value of the chosen move or of each, NaN elsewhere; and the positions visited."""
        game, depth = positions.game, self._depth(positions.game)
        values, shape = np.full(positions.legal.shape, np.nan), (depth + 1, game.cells)
        scratch = np.empty(shape, np.int64), np.empty(shape), np.zeros(1, np.int64)
        evaluation = OwnEvaluation(self.evaluation, game) if self.evaluation else cell_weights(game)
        search = Search(game.has_odds, self.ordering, self.pruning, evaluation, *scratch)
        run = inspect.unwrap(search_all) if self.evaluation else search_all  # to call Python code
        evaluator, grids = self.evaluator_for(game), positions.grid_batch.grids
        for part in in_slices(positions, values, 10**7 // (game.cells + 9) ** min(depth, 4)):
            run(game.start, search, evaluator, depth, every_move, grids, *part)
        return values, int(search.visited[0])
