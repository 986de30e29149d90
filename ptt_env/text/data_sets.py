"""Labelled positions as the rows or the arrays of a data set, and the fixed test positions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ptt_env.games import Game, game_names
from ptt_env.games.game import board_text
from ptt_env.grids.source import BENCHMARK, sample_grids
from ptt_env.positions.base import Positions
from ptt_env.positions.labels import move_values
from ptt_env.text.prompts import prompt
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.storage import Arrays

TEST_POSITIONS = 1000
TEST_POSITIONS_VERSION = 1
_STORED = Path(__file__).parent.parent / "grids"


class Labelled(NamedTuple):
    """A part of the data set `name`, from its row `first` on."""

    name: str
    first: int
    positions: Positions
    values: Floats

    def ids(self) -> list[str]:
        return [f"{self.name}-{self.first + row}" for row in range(len(self.values))]

    def rows(self) -> Iterator[dict[str, Any]]:
        rng = np.random.default_rng(0)  # a Position has one, which nothing here draws from
        for row, id_ in enumerate(self.ids()):
            position = self.positions.one(row, rng)
            yield {
                "id": id_,
                "game": position.game.name,
                "board": board_text(position.board),
                "grid": position.grid.tolist(),
                "values": self.values[row].tolist(),
                "prompt": prompt(position),
            }

    def arrays(self) -> Arrays:
        positions = self.positions
        return {
            "id": np.array(self.ids(), f"U{len(self.name) + 10}"),  # equally wide in every part
            "game": np.full(len(positions), positions.game.name),
            "board": positions.board,
            "grid": positions.grids[positions.grid_index],
            "values": self.values,
            "observation": positions.observation,
            "action_mask": positions.legal.astype(np.int8),
        }


def _file_of(game: str) -> Path:
    return _STORED / f"positions-{game}-v{TEST_POSITIONS_VERSION}.npy"


def labelled_test_set(game: Game) -> Labelled:
    """A game's test positions: the stored boards, on the benchmark's grids in turn."""
    if not _file_of(game.name).exists():
        ladder = ", ".join(name for name in game_names() if _file_of(name).exists())
        raise PttError(f"{game} has no test positions; they exist for {ladder}")
    boards = np.load(_file_of(game.name))
    grids = sample_grids(TEST_POSITIONS, BENCHMARK, game=game)
    positions = Positions.from_boards(boards, grids, game=game)
    name = f"{game}-test-v{TEST_POSITIONS_VERSION}"
    return Labelled(name, 0, positions, move_values(boards, grids, game=game))
