"""The alpha-beta agent's options, and its calls to the search."""

import functools
import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from agents.alphabeta.evaluation import CellWeights, OwnEvaluation, cell_weights, load_evaluation
from agents.alphabeta.search import Search, search_all
from agents.searching import in_slices
from agents.users_files import files_read_by
from agents.value_network.guided import EvaluatorOption, Guided
from ptt_env.agent.memory import sample_games
from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_support.arrays import Bytes, Floats
from ptt_support.errors import PttError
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
        self._given_evaluation = self.evaluation
        self._evaluations_files: dict[Game, tuple[Path, ...]] = {}
        if self.evaluation is not None:
            self.evaluation = load_evaluation(self.evaluation)

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        self._depth(game)
        if self.evaluation is not None:
            if game not in self._evaluations_files:
                self._evaluations_files[game] = _files_of(self._given_evaluation, game)
            self.files = self._evaluations_files[game]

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
        game = positions.game
        depth = self._depth(game)
        evaluation: CellWeights | OwnEvaluation
        if self.evaluation is None:
            evaluation = cell_weights(game)
            run = search_all
        else:
            evaluation = OwnEvaluation(self.evaluation, game)
            run = inspect.unwrap(search_all)  # as plain Python, so that it can call the user's
        search = Search(
            game.has_odds,
            self.ordering,
            self.pruning,
            evaluation,
            moves=np.empty((depth + 1, game.cells), np.int64),
            promise=np.empty((depth + 1, game.cells)),
            visited=np.zeros(1, np.int64),
        )
        evaluator = self.evaluator_for(game)
        grids = positions.grid_batch.grids
        values = np.full(positions.legal.shape, np.nan)
        work_a_position = (game.cells + 9) ** min(depth, 4)
        for part in in_slices(positions, values, 10**7 // work_a_position):
            run(game.start, search, evaluator, depth, every_move, grids, *part)
        return values, int(search.visited[0])


def _files_of(evaluation: Any, game: Game) -> tuple[Path, ...]:
    """The files that a user's evaluation reads as it loads, and as it scores some boards."""
    boards = [position.board[0] for turns in sample_games(game) for position in turns]
    try:
        return files_read_by(functools.partial(_evaluate, evaluation, boards), "the evaluation")
    except PttError:
        if isinstance(evaluation, str):
            raise
        return ()  # a function that works only in this process, and so in no tournament's workers


def _evaluate(evaluation: Any, boards: list[Bytes]) -> None:
    function = load_evaluation(evaluation)
    for board in boards:
        function(board)
