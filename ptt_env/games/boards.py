"""Many boards at once, as states."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from ptt_env.games.game import Game
from ptt_env.rules.base import BAD, GOOD, LIVE, NestedState, State
from ptt_env.rules.moves import store
from ptt_support.arrays import Bytes, Ints
from ptt_support.compiled import kernel
from ptt_support.errors import PttError


def is_batch(game: Game, boards: Any) -> bool:
    """Whether this lists boards. One board may itself be nested, as three rows of three are."""
    if isinstance(boards, str | bytes | Mapping | Set) or not hasattr(boards, "__len__"):
        return False
    if not len(boards):
        return True
    return isinstance(boards[0], str) or np.size(boards[0]) == game.cells


def read_boards(game: Game, boards: Any) -> Ints:
    """The states of live boards with x to move, shape (boards, fields). Arrays are quickest."""
    marks = _as_marks(game, boards)
    if marks is None:
        boards = list(boards)
        return np.array([_read_one(game, boards, row) for row in range(len(boards))], np.int64)
    states, results = states_of(game, marks)
    live = results == LIVE
    if game.drawing.nested:
        _free_the_move(game.start, states)  # type: ignore[arg-type]
        on_lines = marks.reshape(len(marks), -1, game.drawing.squares)[:, :, game.lines]
        x_has_line = (on_lines == 1).all(axis=3).any(axis=2)
        o_has_line = (on_lines == -1).all(axis=3).any(axis=2)
        live &= ~(x_has_line & o_has_line).any(axis=1)
    if not live.all():
        _read_one(game, boards, int(live.argmin()))  # raises what is wrong with it
    return states


def states_of(game: Game, marks: Bytes) -> tuple[Ints, Ints]:
    """The state of each row of +1, −1 and 0, and its result."""
    states = np.empty((len(marks), len(game.start)), int)
    results = np.empty(len(marks), int)
    _place_marks(game.start, marks, states, results)
    return states, results


def _as_marks(game: Game, boards: Any) -> Bytes | None:
    """The boards as rows of +1, −1 and 0, or None if they are text or faulty."""
    try:
        array = np.asarray(boards).reshape(len(boards), game.cells)
    except ValueError:
        return None
    if array.dtype.kind not in "biuf" or not ((array == 0) | (abs(array) == 1)).all():
        return None
    return np.ascontiguousarray(array, np.int8)


def _read_one(game: Game, boards: Any, row: int) -> State:
    try:
        return game.read_board(boards[row])
    except PttError as error:
        raise PttError(f"boards[{row}]: {error}" if len(boards) > 1 else str(error)) from None


@kernel
def _place_marks(start: State, marks: Bytes, states: Ints, results: Ints) -> None:
    for row in range(len(marks)):
        state = start
        for cell in range(marks.shape[1]):
            if marks[row, cell]:
                state = state.play(cell, GOOD if marks[row, cell] > 0 else BAD).turned()
        store(state, states[row])
        results[row] = state.result()


@kernel
def _free_the_move(start: NestedState, states: Ints) -> None:
    for row in range(len(states)):
        store(start.load(states[row]).sent(0), states[row])
