"""An agent's life, and how a plain function becomes an agent.

An agent is prepared for a game, told when each game begins, asked for moves, and closed. Callers
go by what it says of itself here, and never by its class.
"""

import abc
import copy
import functools
import hashlib
import inspect
import sys
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.agent.answers import (
    ILLEGAL,
    Answers,
    Fault,
    as_probabilities,
    checked,
    draw_actions,
    read_actions_or_weights,
)
from ptt_env.agent.origins import digest, our_package_of
from ptt_env.errors import IllegalMove
from ptt_env.games import ANY_GAME, Game, Needs
from ptt_env.games.needs import includes
from ptt_env.positions.base import Positions
from ptt_env.solver.base import best_moves
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError, brief
from ptt_support.settings import Checked

UNIFORM, PERFECT = "uniform", "perfect"


class Agent(Checked, abc.ABC):
    """A player. As a rule it keeps no memory between calls, and draws only from the given `rng`."""

    games: Collection[str] = ANY_GAME  # what it needs of a game, or the names of its games
    exact: bool = False  # whether `policy` gives its true probabilities, not one draw of a search
    files: tuple[Path, ...] = ()  # the weights or models that decide its play
    name: str = ""
    version: int = 1  # raised whenever its play changes, so that stored games are played anew
    detail: str = ""  # what every report on it should mention, such as its engine

    # The rest of what it says of itself is not public.
    batched: bool = True  # whether it answers a batch in one go
    may_be_declared_exact: bool = False  # since it has no way to say so itself
    uses_solver: bool = False
    guest: Any = None  # the `SubprocessAgent` that it plays through, if it has a process of its own

    @abc.abstractmethod
    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """Shape (batch, cells): each row sums to 1 and is 0 on illegal moves."""

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """What the agent thinks of each move, in its own units; NaN for moves it passes over."""
        return np.where(positions.legal, self.policy(positions, rng), np.nan)

    def explain_move(self, position: Positions) -> dict[str, Any]:
        """What `ptt explain` adds for it: `keys` of JSON, other `scores`, `words`, a `program`."""
        return {}

    def prepare(self, game: Game) -> None:
        """Called before play: refuse a game that this agent cannot play, and load what it needs."""
        if not includes(self.games, game):
            raise PttError(f"{self} does not play {game}; it plays {', '.join(self.games)}")

    def begin_game(self) -> None:
        """Called before each game, if it `remembers`."""
        if reset := self._find_reset():
            reset()

    def close(self) -> None:
        """Release what it holds, such as a process. It may still be asked again afterwards."""

    @property
    def remembers(self) -> bool:
        """Whether its moves depend on earlier ones, so that it must see one game at a time."""
        return self._find_reset() is not None

    @property
    def is_shipped(self) -> bool:
        """Whether ptt's own code is all that plays. A user's subclass is not, whatever its name."""
        return _is_ours(type(self).__module__)

    @property
    def may_be_copied(self) -> bool:
        """Whether copies of it play just as it does, and gain by running on several threads."""
        return self.is_shipped

    @property
    def known_policy(self) -> str | None:
        """UNIFORM or PERFECT, if it plays just so. Kernels then move for it without asking."""
        return None

    @property
    def greedy_table(self) -> Floats | None:
        """If it always takes the best moves under one table of values for the game's `Graph`, that
        table, of shape (1, boards). Kernels then move for it without asking."""
        return None

    def fingerprint(self, recipe: str) -> str:
        """What its stored games are filed under. `recipe` says how it was made."""
        contents = "".join([recipe, self._code_mark(), *sorted(map(digest, self.files))])
        return hashlib.sha256(contents.encode()).hexdigest()[:16]

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        """Its checked answers, in which a wrong one is a fault of its own row only."""
        legal = positions.legal  # as it is before the agent has had it
        return checked(answer_each(self, positions, rng), positions, legal, str(self))

    def _unchecked(self, positions: Positions, rng: np.random.Generator) -> Floats:
        shape = positions.legal.shape
        return as_probabilities(self.policy(positions, rng), shape, str(self))

    def _unchecked_row(self, positions: Positions, row: int, rng: np.random.Generator) -> Floats:
        return self._unchecked(positions.copy([row]), rng)[0]  # type: ignore[no-any-return]

    def _find_reset(self) -> Callable[[], object] | None:
        """Its own `reset()`, or that of the object that it calls, or of that method's owner."""
        function = getattr(self, "function", None)
        owners = self, function, getattr(function, "__self__", None)
        for reset in filter(None, (getattr(each, "reset", None) for each in owners)):
            try:
                inspect.signature(reset).bind()
            except (TypeError, ValueError):  # one that needs arguments serves something else
                continue
            return reset  # type: ignore[no-any-return]
        return None

    def _code_mark(self) -> str:
        if self.is_shipped:  # a test ties its version to its play
            return f"version {self.version}" * (self.version != 1)
        return digest(Path(_file_of(getattr(self, "function", self).__module__)))

    def __str__(self) -> str:
        return self.name or type(self).__name__


def _file_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or ""


@functools.cache
def _is_ours(module: str) -> bool:
    return bool(_file_of(module) and our_package_of(str(Path(_file_of(module)).resolve())))


class ScoringAgent(Agent):
    """An agent that plays the moves that it scores highest, each equally often."""

    @abc.abstractmethod
    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats: ...

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return best_moves(self.scores(positions, rng))


class FunctionAgent(Agent):
    is_shipped = False
    may_be_declared_exact = True

    def __init__(self, function: Callable[..., Any], batched: bool) -> None:
        self.function = function
        self.batched = batched
        self.name = getattr(function, "__name__", type(function).__name__)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return ask(self, positions, rng)

    def _unchecked(self, positions: Positions, rng: np.random.Generator) -> Floats:
        if self.batched:
            legal = positions.legal.copy()  # the function may edit its own
            answer = self.function(positions)
            rows = read_actions_or_weights(answer, legal, positions.game, str(self))
            return np.ascontiguousarray(rows)
        probabilities = np.empty(positions.legal.shape)
        for row in range(len(positions)):
            probabilities[row] = self._unchecked_row(positions, row, rng)
        return probabilities

    def _unchecked_row(self, positions: Positions, row: int, rng: np.random.Generator) -> Floats:
        if self.batched:
            return super()._unchecked_row(positions, row, rng)
        answer, legal = self.function(positions.one(row, rng)), positions.legal[row]
        if (type(answer) is int or isinstance(answer, np.integer)) and 0 <= answer < len(legal):
            return _one_hot(len(legal))[answer]  # type: ignore[no-any-return]
        return read_actions_or_weights(answer, legal, positions.game, str(self))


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


def answer_each(
    agent: Agent,
    positions: Positions,
    rng: np.random.Generator,
    excuse: Callable[[BaseException], Fault] | None = None,
    beat: Callable[[], None] = lambda: None,
) -> Answers:
    """Its answers, yet to be `checked`. An illegal move costs only the position at fault.

    With `excuse`, so does any exception. `beat` is called between single positions.
    """
    began, excused = time.perf_counter(), (Exception, SystemExit) if excuse else IllegalMove
    if agent.batched and len(positions) > 1:
        own = positions.copy(np.arange(len(positions))) if excuse else positions
        try:
            return Answers(agent._unchecked(own, rng), {}, time.perf_counter() - began)
        except excused:  # go on to find the positions at fault
            pass
    probabilities, faults = np.zeros(positions.legal.shape), {}
    for row in range(len(positions)):
        beat()
        try:
            probabilities[row] = agent._unchecked_row(positions, row, rng)
        except excused as error:
            faults[row] = excuse(error) if excuse else Fault(ILLEGAL, str(error))
    return Answers(probabilities, faults, time.perf_counter() - began)


def ask(agent: Agent, positions: Positions, rng: np.random.Generator) -> Floats:
    """The agent's probabilities, checked so that they are safe to hand to compiled code."""
    legal, name = positions.legal, str(agent)  # as it is before the agent has had it
    answers = checked(Answers(agent._unchecked(positions, rng), {}), positions, legal, name)
    return answers.require(name).probabilities


def choose(agent: Agent, positions: Positions, rng: np.random.Generator) -> Ints:
    """One legal action a position."""
    return draw_actions(ask(agent, positions, rng), rng)
