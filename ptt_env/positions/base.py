"""What an agent is shown: positions, seen by the player to move."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ptt_env.games import Game, get_game
from ptt_env.games.boards import read_boards
from ptt_env.grids.source import grid_source
from ptt_env.render.scene import Scene
from ptt_env.render.sketch import Sketch, value_notes
from ptt_env.rules.base import State
from ptt_env.rules.moves import FEATURES, write_board, write_legal, write_observation
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints
from ptt_support.compiled import kernel
from ptt_support.errors import PttError

ARRAYS = ("board", "legal", "observation")  # those of `Positions` that are made when asked for


@dataclass(frozen=True, eq=False)
class Position:
    """One position, as a plain function gets it."""

    game: Game
    board: Bytes  # (cells,): +1 mine, −1 theirs, 0 empty
    legal: Bools  # (cells,)
    grid: Floats  # (cells, 3): good, neutral, bad
    observation: Floats32  # (cells * 6,), as the environments give it
    rng: np.random.Generator


class Positions:
    """A batch of live positions. Position i is played on `grids[grid_index[i]]`.

    Arrays are made when first asked for, and are read-only because agents share them.
    """

    def __init__(self, states: Ints, grid_batch: GridBatch, grid_index: Ints) -> None:
        self.game = grid_batch.game
        self.states = states  # (batch, fields of the game's State)
        self.grid_batch = grid_batch
        self.grid_index = read_only(grid_index)

    @classmethod
    def from_boards(
        cls,
        boards: str | Sequence[Any],
        grid: Any = None,
        *,
        game: str | Game = "probabilistic",
        rule: str = "standard",
    ) -> "Positions":
        """Positions from boards as text or arrays, x to move, on one grid or on one each."""
        game = get_game(game, rule)
        game.require_open_odds("Positions.from_boards")
        return read_positions(game, boards, grid)

    @classmethod
    def of_state(cls, state: State, grid_batch: GridBatch) -> "Positions":
        return cls(np.array([state], np.int64), grid_batch, np.zeros(1, np.int64))

    def __len__(self) -> int:
        return len(self.states)

    @property
    def grids(self) -> Floats:
        """Shape (G, cells, 3): good, neutral, bad."""
        return read_only(self.grid_batch.grids)

    @cached_property
    def board(self) -> Bytes:
        """Shape (batch, cells): +1 mine, −1 theirs, 0 empty."""
        return read_only(boards_of(self.game, self.states))

    @cached_property
    def legal(self) -> Bools:
        """Shape (batch, cells)."""
        legal = np.empty((len(self), self.game.cells), np.int8)
        _write_legal(self.game.start, self.states, legal)
        return read_only(legal.view(np.bool_))

    @cached_property
    def observation(self) -> Floats32:
        """Shape (batch, cells * 6), as the environments give it."""
        rows = np.empty((len(self), self.game.cells * FEATURES), np.float32)
        _write_observations(
            self.game.start, self.states, self.grid_batch.grids, self.grid_index, rows
        )
        return read_only(rows)

    def move_values(self) -> Floats:
        """Shape (batch, cells): the score after each move under best play; NaN if it is illegal."""
        return self.grid_batch.move_values(self.states, self.grid_index)

    def select(self, rows: Ints | list[int] | slice) -> "Positions":
        """Some of the positions, on the same grids."""
        part = self._part(rows)
        for name in ARRAYS:
            if name in vars(self):
                setattr(part, name, read_only(_take(getattr(self, name), rows)))
        return part

    def _part(self, rows: Any) -> "Positions":
        return Positions(_take(self.states, rows), self.grid_batch, self.grid_index[rows])

    def for_sending(self) -> "Positions":
        """The same positions for another process, with no solutions and nothing of other games."""
        sent = self._without_others()
        for name in ARRAYS:  # or that process would need numba for them
            setattr(sent, name, getattr(self, name))
        return sent

    def _without_others(self) -> "Positions":
        used, grid_index = np.unique(self.grid_index, return_inverse=True)
        return Positions(self.states, GridBatch(self.game, self.grids[used]), grid_index)

    def copy(self, rows: Ints | list[int]) -> "Positions":
        """Some of the positions, as copies that an agent is free to scribble on."""
        part = self.select(rows)
        for name in vars(part).keys() & ARRAYS:
            getattr(part, name).flags.writeable = True
        return part

    def one(self, row: int, rng: np.random.Generator) -> Position:
        """One position, as copies that a function is free to scribble on."""
        grid = self.grid_batch.grids[self.grid_index[row]]
        return Position(
            game=self.game,
            board=self.board[row].copy(),
            legal=self.legal[row].copy(),
            grid=grid.copy(),
            observation=self.observation[row].copy(),
            rng=rng,
        )

    def draw(self, row: int = 0) -> Sketch:
        """One position, with each move's value under best play if the game is solved."""
        if not self.game.solvable or self.game.hides_odds:
            return Sketch(self.scene(row))
        return Sketch(self.scene(row), value_notes(self.select([row]).move_values()[0]))

    def scene(self, row: int) -> Scene:
        return Scene(self.game, self.state(row), self.grids[self.grid_index[row]])

    def _repr_png_(self) -> bytes | None:
        return self.draw()._repr_png_() if len(self) == 1 else None

    def state(self, row: int) -> State:
        return self.game.start.load(self.states[row].tolist())


def read_positions(game: Game, boards: Any, grid: Any) -> Positions:
    states = read_boards(game, [boards] if isinstance(boards, str) else boards)
    grids = grid_source(game, grid).pool
    if grids is None or len(grids) not in (1, len(states)):
        raise PttError(f"give one grid, or one for each of the {len(states)} boards")
    return Positions(states, GridBatch(game, grids), np.arange(len(states)) % len(grids))


def boards_of(game: Game, states: Ints) -> Bytes:
    boards = np.empty((len(states), game.cells), np.int8)
    _write_boards(game.start, states, boards)
    return boards


def sample_position(game: Game) -> Positions:
    """The empty board with certain odds, for trying an agent out."""
    certain = np.tile([1.0, 0.0, 0.0], (1, game.cells, 1))
    return Positions.of_state(game.start, GridBatch(game, certain))


def _take(array: np.ndarray[Any, Any], rows: Any) -> np.ndarray[Any, Any]:
    """`array[rows]`. On short rows, `take` is several times as fast."""
    are_numbers = isinstance(rows, np.ndarray) and rows.dtype.kind == "i"
    taken: np.ndarray[Any, Any] = array.take(rows, axis=0) if are_numbers else array[rows]
    return taken


def read_only(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _write_boards(start: State, states: Ints, boards: Bytes) -> None:
    for row in range(len(states)):
        write_board(start.load(states[row]), boards[row])


@kernel
def _write_legal(start: State, states: Ints, legal: Bytes) -> None:
    for row in range(len(states)):
        write_legal(start.load(states[row]), legal[row])


@kernel
def _write_observations(
    start: State, states: Ints, grids: Floats, grid_index: Ints, observations: Floats32
) -> None:
    for row in range(len(states)):
        write_observation(start.load(states[row]), grids[grid_index[row]], observations[row])
