"""What a game's solver provides."""

import abc
import functools
import pkgutil

import numpy as np

from ptt_env.games import Game, Needs
from ptt_env.uses import SOLVER, note_use
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import kernel, preparing
from ptt_support.errors import PttError

TIE_TOLERANCE = 1e-12  # moves this close to the best are equally good


class Solver(abc.ABC):
    """A grid's solution is a table of board values, in an order that only its solver knows."""

    table_size: int

    def __init__(self, game: Game) -> None:
        self.game = game

    @abc.abstractmethod
    def solve(self, grids: Floats, rows: Ints, tables: Floats, workers: int = 1) -> None:
        """Fill `tables[row]` for each of these rows of `grids`."""

    @abc.abstractmethod
    def move_values(self, states: Ints, grids: Floats, grid_index: Ints, tables: Floats) -> Floats:
        """Shape (states, cells), NaN where illegal. There is a table a grid, or one for all."""


def require_solvable(game: Game) -> None:
    if not game.solvable:
        solved = ", ".join(Needs(solver=True))
        raise PttError(f"{game} is not solved; exact figures exist for {solved}")


@functools.cache
def solver_of(game: Game) -> Solver:
    require_solvable(game)
    note_use(SOLVER)
    with preparing():  # a solver's module imports numba
        solver_class: type[Solver] = pkgutil.resolve_name(str(game.solver))
    return solver_class(game)


def best_moves(scores: Floats) -> Floats:
    """Overwrite each row with equal probabilities for its highest scores. NaN is never highest."""
    _share_among_best(scores, (0,) * scores.shape[1])
    return scores


@kernel
def _share_among_best(scores: Floats, columns: tuple[int, ...]) -> None:
    """A tuple's length is part of its type, so `columns` lets the compiler unroll the loops."""
    for row in range(len(scores)):
        best = -np.inf
        for action in range(len(columns)):
            best = scores[row, action] if scores[row, action] > best else best
        tied = 0
        for action in range(len(columns)):
            tied += scores[row, action] >= best - TIE_TOLERANCE
        share = 1.0 / tied
        for action in range(len(columns)):
            scores[row, action] = share if scores[row, action] >= best - TIE_TOLERANCE else 0.0
