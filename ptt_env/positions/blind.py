"""What an agent is shown where the odds are hidden: its match so far, and nothing of the grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from ptt_env.games import Game
from ptt_env.positions.base import ARRAYS, Positions, read_only
from ptt_env.render.scene import MatchScene, Scene
from ptt_env.rules.moves import FEATURES
from ptt_support.arrays import Bools, Bytes, Floats32, Ints
from ptt_support.errors import PttError

UNSEEN_DRAWS = 3  # join a cell's draws in the divisor, so that its shares also tell their number


class HiddenGrid(PttError, AttributeError):
    """Also an AttributeError, so that `hasattr(position, "grid")` answers."""


def _refuse(position: Any) -> NoReturn:
    raise HiddenGrid(
        f"{position.game} hides its grid, since the task is to work the odds out from the draws; "
        "use counts, history or observation"
    )


@dataclass(frozen=True, eq=False)
class BlindPosition:
    """One position, as a plain function gets it."""

    game: Game
    board: Bytes
    legal: Bools
    observation: Floats32  # in the form "totals"
    counts: Ints  # (cells, 3): the match's good, neutral and bad draws
    history: Floats32  # (steps, cells * 6): its observations in the form "latest", this one too
    steps: int
    rng: np.random.Generator

    grid = property(_refuse)


class BlindPositions(Positions):
    """Position i has the history `log[log_index[i], :steps[i]]`, after which that log holds 0."""

    grids = grid_batch = grid_index = property(_refuse)

    def __init__(
        self, game: Game, states: Ints, counts: Ints, steps: Ints, log: Bytes, log_index: Ints
    ) -> None:
        self.game = game
        self.states = states
        self.counts = read_only(counts)  # (batch, cells, 3)
        self.steps = read_only(steps)  # (batch,)
        self._log = log
        self._log_index = log_index

    @cached_property
    def observation(self) -> Floats32:
        cells = np.empty((*self.board.shape, FEATURES), np.float32)
        cells[..., 0] = self.board > 0
        cells[..., 1] = self.board < 0
        cells[..., 2] = self.legal
        draws = self.counts @ np.ones((3, 1))
        cells[..., 3:] = self.counts / (draws + UNSEEN_DRAWS)
        return read_only(cells.reshape(len(self), self.game.cells * FEATURES))

    @cached_property
    def history(self) -> Floats32:
        """Shape (batch, the most steps, cells * 6)."""
        return self._own_log().astype(np.float32)

    def _own_log(self) -> Bytes:
        return self._log[self._log_index, : self.steps.max(initial=0)]

    def _part(self, rows: Any) -> Positions:
        fields = self.states[rows], self.counts[rows], self.steps[rows]
        return BlindPositions(self.game, *fields, self._log, self._log_index[rows])

    def _without_others(self) -> Positions:
        fields = self.states, self.counts, self.steps
        return BlindPositions(self.game, *fields, self._own_log(), np.arange(len(self)))

    def one(self, row: int, rng: np.random.Generator) -> Any:
        arrays = {name: getattr(self, name)[row].copy() for name in (*ARRAYS, "counts")}
        steps = int(self.steps[row])
        history = self._log[self._log_index[row], :steps].astype(np.float32)
        return BlindPosition(game=self.game, history=history, steps=steps, rng=rng, **arrays)

    def scene(self, row: int) -> Scene:
        return MatchScene(self.game, self.state(row), self.counts[row])


def as_shown(positions: Positions) -> Positions:
    """These positions as an agent may see them: where the odds are hidden, before any draw."""
    if not positions.game.hides_odds:
        return positions
    count = len(positions)
    first = positions.observation.reshape(count, -1, FEATURES) * [1, 1, 1, 0, 0, 0]
    log = first.reshape(count, 1, -1).astype(np.int8)
    counts = np.zeros((count, positions.game.cells, 3), np.int64)
    steps = np.ones(count, np.int64)
    return BlindPositions(positions.game, positions.states, counts, steps, log, np.arange(count))
