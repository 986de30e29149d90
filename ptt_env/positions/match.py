"""One game between x and o, a move at a time. For people and turn-based APIs, not for speed."""

import operator
from dataclasses import dataclass, replace

import numpy as np

from ptt_env.errors import IllegalMove
from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_env.render.scene import OTHER, Move, Scene
from ptt_env.rules.base import LIVE, State
from ptt_env.rules.moves import is_legal
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, brief

_BOOLEANS = (bool, np.bool_)


@dataclass(frozen=True, eq=False)
class Match:
    """Immutable: a move gives a new match."""

    grid_batch: GridBatch  # of one grid
    state: State  # seen by `to_move`
    to_move: str
    moves: tuple[Move, ...] = ()

    @property
    def game(self) -> Game:
        return self.grid_batch.game

    @property
    def grid(self) -> Floats:
        return self.grid_batch.grids[0]  # type: ignore[no-any-return]

    @property
    def scene(self) -> Scene:
        return Scene(self.game, self.seen_by("x"), self.grid, self.to_move, self.moves[-2:])

    @property
    def positions(self) -> Positions:
        return Positions.of_state(self.state, self.grid_batch)

    def seen_by(self, player: str) -> State:
        return self.state if player == self.to_move else self.state.turned()

    def play(self, action: int, rng: np.random.Generator) -> "Match":
        require_legal(self.game, self.state, action)
        outcome = int(rng.choice(3, p=self.grid[action]))
        return replace(
            self,
            state=self.state.play(action, outcome),
            to_move=OTHER[self.to_move],
            moves=(*self.moves, Move(self.to_move, action, outcome)),
        )

    def forfeit(self, action: int) -> "Match":
        return replace(self, moves=(*self.moves, Move(self.to_move, action, -1)))


def read_action(action: object, cells: int) -> int:
    try:
        cell = -1 if type(action) in _BOOLEANS else operator.index(action)  # type: ignore[arg-type]
    except TypeError:
        cell = -1
    if not 0 <= cell < cells:
        raise PttError(f"an action is an integer from 0 to {cells - 1}, not {brief(action)}")
    return cell


def require_legal(game: Game, state: State, action: int) -> None:
    if not is_legal(state, action):
        raise IllegalMove(why_illegal(game, state, action))


def why_illegal(game: Game, state: State, action: int) -> str:
    board = action // state.board_cells()
    forced = game.forced_board(state)
    if state.result() != LIVE:
        cause = "the game is over"
    elif state.in_play() >> board & 1:
        cause = "it is taken"
    elif forced is not None:
        cause = f"the move must be in board {forced + 1}"
    else:
        cause = "that board is closed"
    return f"{game.move_name(action)} cannot be played: {cause}"
