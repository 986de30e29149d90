"""The game's model for planners and learners: a move's successors, and the symmetries."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ptt_env.games import get_game
from ptt_env.grids.source import grid_source
from ptt_env.positions.match import read_action, require_legal
from ptt_env.rules.base import LIVE, LOST, OUTCOMES, WON
from ptt_env.rules.moves import FEATURES
from ptt_env.uses import RULES, note_use
from ptt_support.arrays import Bytes, Ints
from ptt_support.errors import PttError


class Transition(NamedTuple):
    """One way that a move can turn out. The opponent moves next, on `-board` or on `text`."""

    probability: float
    outcome: str  # good, neutral or bad
    board: Bytes  # still seen by the player who moved
    reward: float  # for that player
    terminated: bool
    text: str  # the board with the next player as x, and on Ultimate the board in play


def transitions(
    board: Any,
    action: int,
    grid: Any = None,
    *,
    game: str = "probabilistic",
    rule: str = "standard",
) -> list[Transition]:
    """The possible successors of x's move, on a board given as text or as an array."""
    note_use(RULES)
    played = get_game(game, rule)
    state = played.read_board(board)
    action = read_action(action, played.cells)
    require_legal(played, state, action)
    pool = grid_source(played, grid).pool
    if pool is None or len(pool) != 1:
        raise PttError(f"transitions needs one grid of shape ({played.cells}, 3)")
    found = []
    for outcome, probability in enumerate(pool[0, action].tolist()):
        if probability > 0:
            after = state.play(action, outcome)  # seen by the opponent
            transition = Transition(
                probability=probability,
                outcome=OUTCOMES[outcome],
                board=-played.marks(after),
                reward={LOST: 1.0, WON: -1.0}.get(after.result(), 0.0),
                terminated=after.result() != LIVE,
                text=played.write_board(after),
            )
            found.append(transition)
    return found


@dataclass(frozen=True, eq=False)
class Symmetry:
    """A rotation or reflection. Each method takes one item or a batch, and returns the same shape.

    It is a symmetry of the game only if the board, the grid and the action all go through it.
    """

    order: Ints  # new cell i is old cell order[i]

    def board(self, board: Any) -> Any:
        """Anything with one entry a cell: marks, a mask or a policy."""
        return self._reorder(board, (len(self.order),))

    def grid(self, grid: Any) -> Any:
        return self._reorder(grid, (len(self.order), 3))

    def observation(self, observation: Any) -> Any:
        """A flat observation, which holds both the board and the grid."""
        return self._reorder(observation, (len(self.order) * FEATURES,))

    def action(self, action: Any) -> Any:
        actions = np.asarray(action)
        if actions.dtype.kind not in "iu" or ((actions < 0) | (actions >= len(self.order))).any():
            raise PttError(f"actions are integers from 0 to {len(self.order) - 1}")
        return np.argsort(self.order)[actions]

    def _reorder(self, items: Any, shape: tuple[int, ...]) -> Any:
        array = np.asarray(items)
        if array.shape[-len(shape) :] != shape:
            raise PttError(f"expected a shape that ends in {shape}, not {array.shape}")
        cells = len(self.order)
        by_cell = array.reshape(-1, cells, int(np.prod(shape)) // cells)
        return by_cell[:, self.order].reshape(array.shape)


def symmetries(game: str = "probabilistic") -> list[Symmetry]:
    """Eight on a square board and four on any other, starting with the identity."""
    return [Symmetry(np.array(order)) for order in get_game(game).symmetries]
