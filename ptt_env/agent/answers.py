"""What an agent answers: reading it, checking it against the rules, and drawing a move from it."""

import math
from typing import Any, NamedTuple

import numpy as np

from ptt_env.errors import AgentError, IllegalMove
from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_env.positions.match import why_illegal
from ptt_support.arrays import Bools, Bytes, Floats, Ints
from ptt_support.compiled import kernel
from ptt_support.errors import brief

SUM_TOLERANCE = 1e-4  # admits a float32 softmax
ILLEGAL = "illegal"
ERROR = "errors"
TIMEOUT = "timeouts"
KINDS = (ILLEGAL, ERROR, TIMEOUT)  # of fault

_SOUND, _NOT_LEGAL, _NOT_PROBABILITIES = range(3)


class Fault(NamedTuple):
    """Why an agent forfeits a game."""

    kind: str
    reason: str
    code: str = ""  # the line of the user's code at which it failed
    unplayed: bool = False  # whether the agent was not even asked, because of earlier faults

    def as_unplayed(self) -> "Fault":
        return self._replace(unplayed=True)

    def error(self, name: str) -> AgentError:
        named = self.reason if self.reason.startswith(f"{name} ") else f"{name}: {self.reason}"
        return (IllegalMove if self.kind == ILLEGAL else AgentError)(named)


class Lost(Exception):
    """The agent's process hung or died. It is now ended."""

    def __init__(self, fault: Fault, was_killed: bool = False) -> None:
        self.fault = fault
        self.was_killed = was_killed


class Answers(NamedTuple):
    probabilities: Floats  # a row with a fault is all 0
    faults: dict[int, Fault]  # by row
    seconds: float = 0.0

    @property
    def reason(self) -> str:
        """The reason of the first fault, if there is any."""
        return next((fault.reason for fault in self.faults.values()), "")

    def require(self, name: str, excused: str = "") -> "Answers":
        """Raise the first fault that is not of the `excused` kind."""
        for fault in self.faults.values():
            if fault.kind != excused:
                raise fault.error(name)
        return self


def _as_numbers(answer: Any, name: str) -> np.ndarray[Any, Any]:
    if hasattr(answer, "detach"):  # a torch tensor
        answer = answer.detach().cpu()
    try:
        array = np.asarray(answer.numpy() if hasattr(answer, "numpy") else answer)
        if array.dtype.kind in "biuf":
            return array
    except (ValueError, TypeError):
        pass
    hint = "; is a `return` missing?" if answer is None else ""
    raise AgentError(f"{name} returned {brief(answer)}, not an action or weights{hint}")


def read_actions_or_weights(answer: Any, legal: Bools, game: Game, name: str) -> Floats:
    """A function's answer for one position or for a batch, as rows that are yet to be `checked`."""
    array = _as_numbers(answer, name)
    cells = legal.shape[-1]
    if array.shape == legal.shape[:-1] and array.dtype.kind in "iu":
        outside = (array < 0) | (array >= cells)
        if outside.any():
            action = array[outside][0]
            hint = "; if it counts cells from 1, subtract 1" if action == cells else ""
            cause = f"which is outside 0 to {cells - 1}{hint}"
            raise IllegalMove(f"{name} played the illegal action {action}, {cause}")
        return np.asarray(array[..., None] == np.arange(cells), np.float64)
    if array.shape != legal.shape:
        found = f"shape {array.shape} of {array.dtype}" if array.ndim else brief(answer)
        raise AgentError(
            f"{name} returned {found}; expected an integer action or {cells} weights a position"
            + _probably_meant(array.shape[legal.ndim - 1 :], game)
        )
    if (array < 0).any():
        raise AgentError(f"{name} returned negative weights; if they are logits, apply a softmax")
    weights = np.where(legal, array, 0).astype(np.float64, copy=False)
    totals = np.einsum("...i->...", weights)[..., None]  # `sum` is four times slower on short rows
    if not np.isfinite(totals).all():
        raise AgentError(f"{name} returned weights that are not finite")
    return weights / (totals + (totals == 0))  # type: ignore[no-any-return]


def _probably_meant(shape: tuple[int, ...], game: Game) -> str:
    """A hint for an answer of this shape to one position."""
    drawing = game.drawing
    if shape == (2,) and drawing.nested:
        return f"; for (board, cell), return {drawing.squares} * board + cell"
    if shape == (2,):
        return f"; for (row, col), return {drawing.columns} * row + col"
    return "; flatten them with ravel()" if math.prod(shape) == game.cells else ""


def as_probabilities(answer: Any, shape: tuple[int, ...], name: str) -> Floats:
    """What `policy` returned, as an array of this shape whose rows are yet to be `checked`."""
    array = _as_numbers(answer, name)
    if array.shape != shape:
        raise AgentError(f"{name} returned shape {array.shape}, not {shape}")
    return np.require(array, np.float64, ["C", "W"])


def checked(answers: Answers, positions: Positions, legal: Bools, name: str) -> Answers:
    """With a fault for each row that is not probabilities of `legal` moves.

    Such rows can be a great many, so those of one kind share the reason of the first.
    """
    probabilities = answers.probabilities
    verdicts = np.empty(len(legal), np.int8)
    faults = {}
    if _judge_rows(probabilities, legal, verdicts):
        faults = {row: fault for row, fault in answers.faults.items() if verdicts[row]}
        unexplained = verdicts.copy()
        unexplained[list(faults)] = _SOUND
        for verdict in (_NOT_LEGAL, _NOT_PROBABILITIES):
            rows = np.flatnonzero(unexplained == verdict).tolist()
            if rows:
                first = rows[0]
                position = positions.select([first])
                fault = _fault_in(probabilities[first], legal[first], position, verdict, name)
                faults |= dict.fromkeys(rows, fault)
        probabilities = np.where(verdicts[:, None], 0.0, probabilities)
    return Answers(probabilities, faults, answers.seconds)


def _fault_in(row: Floats, legal: Bools, position: Positions, verdict: int, name: str) -> Fault:
    game = position.game
    state = position.state(0)
    board = game.write_board(state)
    if verdict == _NOT_PROBABILITIES:
        return Fault(ERROR, f"{name} returned {brief(row.tolist())} on {board}: not probabilities")
    deed = f"gave weight to illegal moves only on {board}"
    strays = np.flatnonzero(row * ~legal)
    if len(strays):
        action = int(strays[0])
        cause = why_illegal(game, state, action)
        deed = f"played the illegal action {action} (actions count from 0) on {board}: {cause}"
    return Fault(ILLEGAL, f"{name} {deed}; position.legal shows the moves that may be played")


@kernel
def _judge_rows(probabilities: Floats, legal: Bools, verdicts: Bytes) -> int:
    """Returns how many are not sound."""
    unsound = 0
    for row in range(len(probabilities)):
        total = 0.0
        negative = False
        strays = False
        for action in range(probabilities.shape[1]):
            chance = probabilities[row, action]
            total += chance
            negative |= chance < 0
            strays |= (chance > 0) & ~legal[row, action]
        if not negative and total < np.inf and (strays or total == 0):
            verdicts[row] = _NOT_LEGAL
        elif negative or not abs(total - 1) <= SUM_TOLERANCE:
            verdicts[row] = _NOT_PROBABILITIES
        else:
            verdicts[row] = _SOUND
        unsound += verdicts[row] != _SOUND
    return unsound


def draw_actions(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One action a row of checked probabilities."""
    actions = np.empty(len(probabilities), np.int64)
    _draw_actions(probabilities, rng.random(len(actions)), actions)
    return actions


@kernel
def _draw_actions(probabilities: Floats, draws: Floats, actions: Ints) -> None:
    for row in range(len(actions)):
        passed = 0.0
        chosen = 0
        for action in range(probabilities.shape[1]):
            chance = probabilities[row, action]
            chosen = action if (chance > 0) & (passed <= draws[row]) else chosen
            passed += chance
        actions[row] = chosen
