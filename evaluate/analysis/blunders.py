"""The boards on which an agent gives away the most, counting how often it meets them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evaluate.arena.blunder import NEGLIGIBLE, Blunder, least_image
from ptt_env.agent.exactness import ask_exactly
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.positions.base import Positions, boards_of
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats, Ints

# These two stand in place of a move.
NO_MOVE = -1
TO_BE_ASKED = -2
KEPT_BOARDS = 250_000  # all that 3×4 has; on larger boards the cheapest are forgotten
VALUED_BOARDS = 64  # of each batch of grids

Values = dict[tuple[int, bytes], Floats]  # of the moves, by a grid's number and a state


class Costs(NamedTuple):
    """What an agent gives away on some boards against `optimal`. All of it is the regret."""

    states: Ints
    total: Floats  # summed over grids
    worst: Floats  # on the costliest grid
    visits: Floats  # the agent's turns a game there, on that grid
    grid: Ints  # that grid's number
    played: Ints  # the move most to blame there

    @classmethod
    def joined(cls, parts: Sequence["Costs"]) -> "Costs":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints) -> "Costs":
        return Costs._make(field[rows] for field in self)


def given_away(positions: Positions, probabilities: Floats) -> tuple[Floats, Ints]:
    """How far these choices fall short of the best move, and the move most to blame for that.

    An illegal move, which has no probabilities, gives away all that the position was worth.
    """
    values = np.fmax(positions.move_values(), 0)
    best = values.max(axis=1)
    shares = probabilities * (best[:, None] - values)
    played = np.where(shares.any(axis=1), shares.argmax(axis=1), NO_MOVE)
    return best - np.einsum("ij,ij->i", probabilities, values), played


def values_of_costliest(parts: Sequence[Costs], grid_batch: GridBatch) -> Values:
    """Kept from a solution in hand, so that showing a blunder seldom solves its grid again."""
    costs = Costs.joined(parts)
    costs = costs.take(np.argsort(-costs.total)[:VALUED_BOARDS])
    keys = zip(costs.grid.tolist(), map(np.ndarray.tobytes, costs.states), strict=True)
    return dict(zip(keys, grid_batch.move_values(costs.states, costs.grid), strict=True))


class BlunderSearch:
    """Ranks boards by their cost summed over grids, and remembers each one's worst grid."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.by_marks = np.zeros(game.cells)  # all costs, by how many cells were marked
        self.by_illegal_moves = 0.0  # those of the costs
        self._parts: list[Costs] = []
        self._values: Values = {}

    def add(self, parts: Sequence[Costs], values: Values, first_grid: int) -> None:
        """These number their grids from 0, where the search numbers them from `first_grid`."""
        self._values |= {(grid + first_grid, state): row for (grid, state), row in values.items()}
        costs = Costs.joined(parts)
        costs = costs._replace(grid=costs.grid + first_grid)
        costs = costs.take(np.flatnonzero(costs.worst > NEGLIGIBLE))
        marks = np.count_nonzero(boards_of(self.game, costs.states), axis=1)
        self.by_marks += np.bincount(marks, costs.total, self.game.cells)
        self.by_illegal_moves += float(costs.total[costs.played == NO_MOVE].sum())
        self._parts.append(costs)
        if sum(len(part.total) for part in self._parts) > 4 * KEPT_BOARDS:
            self._parts = [self._ranked()]

    def _ranked(self) -> Costs:
        """One row a board, the costliest first."""
        costs = Costs.joined(self._parts)
        costs = costs.take(np.argsort(-costs.worst.round(12), kind="stable"))
        digits = boards_of(self.game, costs.states) % 3
        _, worst, board = np.unique(
            digits @ 3 ** np.arange(self.game.cells), return_index=True, return_inverse=True
        )
        merged = costs.take(worst)._replace(
            total=np.bincount(board, costs.total).astype(np.float64)
        )
        return merged.take(np.argsort(-merged.total.round(12), kind="stable")[:KEPT_BOARDS])

    def worst(self, agent: Player, grids: Floats, count: int) -> Sequence[Blunder]:
        """The costliest legal moves, one for each board and its images."""
        found: dict[str, Blunder] = {}
        costs = self._ranked()
        costs = costs.take(np.flatnonzero(costs.played != NO_MOVE))
        for state, _, _, visits, grid, played in zip(*costs, strict=True):
            if len(found) == count:
                break
            position = Positions.of_state(state, GridBatch(self.game, grids[[grid]]))
            image = least_image(self.game, self.game.write_board(position.state(0)))
            if image in found:
                continue
            if played == TO_BE_ASKED:
                _, (played,) = given_away(position, ask_exactly(agent, position).probabilities)
            met = None if np.isnan(visits) else float(visits)
            values = self._values.get((grid, state.tobytes()))
            found[image] = Blunder.at(position, int(played), met, values)
        return tuple(found.values())
