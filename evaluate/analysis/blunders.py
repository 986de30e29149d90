"""The boards on which an agent gives away the most, counting how often it meets them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptt_env.agent import Agent, ask
from ptt_env.baselines import Optimal
from ptt_env.games import Game
from ptt_env.positions import Positions, boards_of
from ptt_env.render.scene import Scene
from ptt_env.render.text import board_as_text
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats, Ints

NEGLIGIBLE = 1e-10
KEPT_BOARDS = 250_000  # all that 3×4 has; on larger boards the cheapest are forgotten


@dataclass(frozen=True)
class Blunder:
    """A board with x, the agent, to move, on its costliest grid. Cells count from 1."""

    board: str
    grid: list[list[float]]
    played: int
    best: int
    values: list[float | None]  # the score after each move under best play; None if illegal
    loss: float  # what the played move gives away
    visits: float | None  # how often a game on this grid brings the agent here, if known

    @classmethod
    def at(cls, position: Positions, played: int, visits: float | None) -> "Blunder":
        values = Optimal().scores(position, np.random.default_rng(0))[0]
        return cls(
            board=position.game.write_board(position.state(0)),
            grid=position.grids[position.grid_index[0]].tolist(),
            played=played + 1,
            best=int(np.nanargmax(values)) + 1,
            values=[None if np.isnan(value) else float(value) for value in values],
            loss=float(np.nanmax(values) - values[played]),
            visits=visits,
        )

    def draw(self, game: Game) -> str:
        notes = {
            cell: f"{value:.3f}" for cell, value in enumerate(self.values) if value is not None
        }
        notes[self.played - 1] += " played"
        notes[self.best - 1] += " best"
        return board_as_text(Scene(game, game.read_board(self.board), np.array(self.grid)), notes)


class Costs(NamedTuple):
    """What an agent gives away on some boards against `optimal`. All of it is the regret."""

    states: Ints
    total: Floats  # summed over grids
    worst: Floats  # on the costliest grid
    visits: Floats  # the agent's turns a game there, on that grid
    grid: Ints  # that grid's number

    @classmethod
    def joined(cls, parts: Sequence["Costs"]) -> "Costs":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints) -> "Costs":
        return Costs._make(field[rows] for field in self)


class BlunderSearch:
    """Ranks boards by their cost summed over grids, and remembers each one's worst grid."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.by_marks = np.zeros(game.cells)  # all costs, by how many cells were marked
        self._parts: list[Costs] = []

    def add(self, parts: Sequence[Costs], first_grid: int) -> None:
        """The parts number their grids from 0, where the search numbers them from `first_grid`."""
        costs = Costs.joined(parts)
        costs = costs._replace(grid=costs.grid + first_grid)
        costs = costs.take(np.flatnonzero(costs.worst > NEGLIGIBLE))
        marks = np.count_nonzero(boards_of(self.game, costs.states), axis=1)
        self.by_marks += np.bincount(marks, costs.total, self.game.cells)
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

    def worst(self, agent: Agent, grids: Floats, count: int) -> Sequence[Blunder]:
        found, rng, costs = [], np.random.default_rng(0), self._ranked()
        for state, visits, grid in zip(
            costs.states[:count], costs.visits, costs.grid, strict=False
        ):
            position = Positions.of_state(state, GridBatch(self.game, grids[[grid]]))
            values = Optimal().scores(position, rng)[0]
            losses = ask(agent, position, rng)[0] * (np.nanmax(values) - values)
            if np.nanmax(losses) > NEGLIGIBLE:  # an agent that samples may not repeat its mistake
                met = None if np.isnan(visits) else float(visits)
                found.append(Blunder.at(position, int(np.nanargmax(losses)), met))
        return tuple(found)
