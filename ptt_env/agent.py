"""The agent protocol, and how a plain function becomes an agent."""

import abc
import copy
import functools
import math
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.errors import AgentError, IllegalMove
from ptt_env.games import ANY_GAME, Game, Needs
from ptt_env.games.needs import includes
from ptt_env.positions import Positions
from ptt_env.solver.base import best_moves
from ptt_support.arrays import Bools, Floats, Ints
from ptt_support.compiled import kernel
from ptt_support.errors import PttError, brief
from ptt_support.settings import Checked

SUM_TOLERANCE = 1e-4  # admits a float32 softmax


class Agent(Checked, abc.ABC):
    """A player. As a rule it keeps no memory between calls, and draws only from the given `rng`."""

    games: Collection[str] = ANY_GAME  # what it needs of a game, or the names of its games
    exact: bool = False  # whether `policy` gives its true probabilities, not one draw of a search
    files: tuple[Path, ...] = ()  # the weights or models that decide its play
    name: str = ""
    version: int = 1  # raised whenever its play changes, so that stored games are played anew
    detail: str = ""  # what every report on it should mention, such as its engine

    @abc.abstractmethod
    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """Shape (batch, cells): each row sums to 1 and is 0 on illegal moves."""

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """What the agent thinks of each move, in its own units; NaN for moves it passes over."""
        return np.where(positions.legal, self.policy(positions, rng), np.nan)

    @property
    def greedy_table(self) -> Floats | None:
        """If it always takes the best moves under one table of values for the game's `Graph`, that
        table, of shape (1, boards). Kernels then work out its moves without asking it."""
        return None

    def prepare(self, game: Game) -> None:
        """Called before play: refuse a game that this agent cannot play, and load what it needs."""
        if not includes(self.games, game):
            raise PttError(f"{self} does not play {game}; it plays {', '.join(self.games)}")

    def close(self) -> None:
        """Release what it holds, such as a process. It may still be asked again afterwards."""

    def __str__(self) -> str:
        return self.name or type(self).__name__


class ScoringAgent(Agent):
    """An agent that plays the moves that it scores highest, each equally often."""

    @abc.abstractmethod
    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats: ...

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return best_moves(self.scores(positions, rng))


class FunctionAgent(Agent):
    def __init__(self, function: Callable[..., Any], batched: bool) -> None:
        self.function = function
        self.batched = batched
        self.name = getattr(function, "__name__", type(function).__name__)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        if self.batched:
            legal = positions.legal.copy()  # the function may edit its own
            return _read_answers(self.function(positions), legal, positions.game, str(self))
        probabilities = np.empty(positions.legal.shape)
        for row in range(len(positions)):
            probabilities[row] = self.answer(positions, row, rng)
        return probabilities

    def answer(self, positions: Positions, row: int, rng: np.random.Generator) -> Floats:
        """One position's probabilities, from a function that takes one position."""
        answer, legal = self.function(positions.one(row, rng)), positions.legal[row]
        if (type(answer) is int or isinstance(answer, np.integer)) and (
            0 <= answer < len(legal) and legal[answer]
        ):
            return _one_hot(len(legal))[answer]  # type: ignore[no-any-return]
        return _read_answers(answer, legal, positions.game, str(self))


@functools.cache
def _one_hot(cells: int) -> Floats:
    return np.eye(cells)


def as_agent(
    function: Any = None,
    *,
    batched: bool = False,
    exact: bool | None = None,
    games: Collection[str] | None = None,
    name: str | None = None,
) -> Any:
    """Make an agent of a function. Also works as a decorator, with or without arguments.

    The function gets one `Position`, or with `batched` a whole `Positions`. For each it returns an
    action, or non-negative weights that are rescaled over the legal moves. `exact` promises that
    the answer involves no random draw, which admits the agent to exact analysis. Given an agent
    and any of `exact`, `games` and `name`, this returns a copy of it that has them.
    """
    if function is None:
        return functools.partial(as_agent, batched=batched, exact=exact, games=games, name=name)
    if isinstance(function, type) and hasattr(function, "policy"):
        function = function()
    elif isinstance(function, type):
        raise PttError(
            f"{function.__name__} is a class; give an instance, as in agent = {function.__name__}()"
        )
    if games is not None and not isinstance(games, Needs):
        games = (games,) if isinstance(games, str) else tuple(games)
    asked = {"exact": exact, "games": games, "name": name or None}
    given = {key: value for key, value in asked.items() if value is not None}
    if isinstance(function, Agent):
        agent = copy.copy(function) if given else function
    elif callable(function):
        agent = FunctionAgent(function, batched)
    else:
        raise PttError(
            f"{brief(function)} is not an agent: give a function or a subclass of ptt_env.Agent"
        )
    vars(agent).update(given)
    return agent


def _as_numbers(answer: Any, name: str) -> np.ndarray[Any, Any]:
    if hasattr(answer, "detach"):  # a torch tensor
        answer = answer.detach().cpu()
    try:
        array = np.asarray(answer.numpy() if hasattr(answer, "numpy") else answer)
        if array.dtype.kind in "biuf":
            return array
    except (ValueError, TypeError):
        pass
    hint = "; is a `return` missing?" * (answer is None)
    raise AgentError(f"{name} returned {brief(answer)}, not an action or weights{hint}")


def _read_answers(answer: Any, legal: Bools, game: Game, name: str) -> Floats:
    """Probabilities from actions or weights, for one position or for a batch."""
    array, cells = _as_numbers(answer, name), legal.shape[-1]
    if array.shape == legal.shape[:-1] and array.dtype.kind in "iu":
        played = array[..., None] == np.arange(cells)
        if not (allowed := (played & legal).any(axis=-1)).all():
            action = array[~allowed].ravel()[0]
            taken = "is not legal there (actions count from 0)"
            cause = taken if 0 <= action < cells else f"is outside 0 to {cells - 1}"
            hint = "; if it counts cells from 1, subtract 1" * int(action == cells)
            raise IllegalMove(f"{name} played the illegal action {action}, which {cause}{hint}")
        return played.astype(np.float64)  # type: ignore[no-any-return]
    if array.shape != legal.shape:
        found = f"shape {array.shape} of {array.dtype}" if array.ndim else brief(answer)
        raise AgentError(
            f"{name} returned {found}; expected an integer action or {cells} weights a position"
            + _probably_meant(array.shape[legal.ndim - 1 :], game)
        )
    if (array < 0).any():
        raise AgentError(f"{name} returned negative weights; if they are logits, apply a softmax")
    weights = np.where(legal, array.astype(np.float64), 0.0)
    totals = weights.sum(axis=-1, keepdims=True)
    if not np.isfinite(totals).all():
        raise AgentError(f"{name} returned weights that are not finite")
    if not totals.all():
        raise IllegalMove(f"{name} gave weight to illegal moves only")
    return weights / totals  # type: ignore[no-any-return]


def _probably_meant(shape: tuple[int, ...], game: Game) -> str:
    """A hint for an answer of this shape to one position."""
    drawing = game.drawing
    if shape == (2,) and drawing.nested:
        return f"; for (board, cell), return {drawing.squares} * board + cell"
    if shape == (2,):
        return f"; for (row, col), return {drawing.columns} * row + col"
    return "; flatten them with ravel()" * (math.prod(shape) == game.cells)


def ask(agent: Agent, positions: Positions, rng: np.random.Generator) -> Floats:
    """The agent's probabilities, checked so that they are safe to hand to compiled code."""
    legal = positions.legal  # as it is before the agent has had it
    probabilities = as_probabilities(agent.policy(positions, rng), legal.shape, str(agent))
    if (row := _first_faulty_row(probabilities, legal)) >= 0:
        raise _error_in(probabilities[row], legal[row], positions, row, str(agent))
    return probabilities


def as_probabilities(answer: Any, shape: tuple[int, ...], name: str) -> Floats:
    """What `policy` returned, as an array of this shape whose rows are yet to be checked."""
    array = _as_numbers(answer, name)
    if array.shape != shape:
        raise AgentError(f"{name} returned shape {array.shape}, not {shape}")
    return np.require(array, np.float64, ["C", "W"])


def faulty_rows(
    probabilities: Floats, positions: Positions, name: str
) -> Iterator[tuple[int, AgentError]]:
    """Each row that is not probabilities of legal moves, and what is wrong with it."""
    legal, first = positions.legal, 0
    while (found := _first_faulty_row(probabilities[first:], legal[first:])) >= 0:
        row = first + found
        yield row, _error_in(probabilities[row], legal[row], positions, row, name)
        first = row + 1


def _error_in(
    faulty: Floats, legal: Bools, positions: Positions, row: int, name: str
) -> AgentError:
    board = positions.game.write_board(positions.state(row))
    if np.isfinite(faulty).all() and (faulty >= 0).all() and faulty[~legal].any():
        action = np.flatnonzero(faulty * ~legal)[0]
        return IllegalMove(f"{name} played the illegal action {action} on {board}")
    return AgentError(f"{name} returned {brief(faulty.tolist())} on {board}: not probabilities")


@kernel
def _first_faulty_row(probabilities: Floats, legal: Bools) -> int:
    for row in range(len(probabilities)):
        total, faulty = 0.0, False
        for action in range(probabilities.shape[1]):
            chance = probabilities[row, action]
            total += chance
            faulty |= (chance < 0) | ((chance > 0) & ~legal[row, action])
        if faulty or not abs(total - 1) <= SUM_TOLERANCE:
            return row
    return -1


def draw_actions(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One action a row of checked probabilities."""
    actions = np.empty(len(probabilities), np.int64)
    _draw_actions(probabilities, rng.random(len(actions)), actions)
    return actions


@kernel
def _draw_actions(probabilities: Floats, draws: Floats, actions: Ints) -> None:
    for row in range(len(actions)):
        passed, chosen = 0.0, 0
        for action in range(probabilities.shape[1]):
            chance = probabilities[row, action]
            chosen = action if (chance > 0) & (passed <= draws[row]) else chosen
            passed += chance
        actions[row] = chosen


def choose(agent: Agent, positions: Positions, rng: np.random.Generator) -> Ints:
    """One legal action a position."""
    return draw_actions(ask(agent, positions, rng), rng)
