"""A move that gave something away."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_env.render.scene import Scene
from ptt_env.render.text import board_as_text
from ptt_support.arrays import Floats

NEGLIGIBLE = 1e-10
BLUNDERS = 3  # that a leaderboard or a page of feedback shows of an agent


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
    def at(
        cls, position: Positions, played: int, visits: float | None, values: Floats | None = None
    ) -> "Blunder":
        values = position.move_values()[0] if values is None else values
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


def least_image(game: Game, board: str) -> str:
    """The same text for a board and for all its turned and mirrored images."""
    images = ("".join(board[cell] for cell in order) for order in game.symmetries)
    return min(images, default=board)


def worst_blunders(game: Game, blunders: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """The costliest few blunders, one for each board and its images."""
    by_board: dict[str, dict[str, Any]] = {}
    for blunder in sorted(blunders, key=lambda b: -b["loss"] * (b["visits"] or 1)):
        by_board.setdefault(least_image(game, blunder["board"]), blunder)
    return list(by_board.values())[:BLUNDERS]
