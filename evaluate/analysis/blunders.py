"""The boards on which an agent gives away the most, counting how often it meets them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ptt_env.agent import Agent, ask
from ptt_env.baselines import Optimal
from ptt_env.games import Game
from ptt_env.positions import Positions
from ptt_env.render.scene import Scene
from ptt_env.render.text import board_as_text
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats

NEGLIGIBLE = 1e-10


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


class BlunderSearch:
    """Ranks boards by their cost summed over grids, and remembers each one's worst grid."""

    def __init__(self, game: Game) -> None:
        self._game, self._graph = game, graph_of(game)
        self._total, self._worst, self._visits = np.zeros((3, self._graph.live))
        self._grid = np.zeros(self._graph.live, np.int64)
        self._seen = 0

    def add(self, visits: Floats, costs: Floats) -> None:
        by_grid = np.ascontiguousarray(costs.T)
        self._total += by_grid.sum(axis=0)
        boards = np.flatnonzero(by_grid.max(axis=0) > self._worst)
        lane = costs[boards].argmax(axis=1)
        self._worst[boards], self._visits[boards] = costs[boards, lane], visits[boards, lane]
        self._grid[boards] = self._seen + lane
        self._seen += len(by_grid)

    def worst(self, agent: Agent, grids: Floats, count: int) -> Sequence[Blunder]:
        found, rng = [], np.random.default_rng(0)
        for board in np.argsort(-self._total, kind="stable")[:count]:
            if self._worst[board] > NEGLIGIBLE:
                grid = GridBatch(self._game, grids[[self._grid[board]]])
                position = Positions.of_state(self._graph.states[board], grid)
                values = Optimal().scores(position, rng)[0]
                played = np.nanargmax(ask(agent, position, rng)[0] * (np.nanmax(values) - values))
                found.append(Blunder.at(position, int(played), float(self._visits[board])))
        return tuple(found)
