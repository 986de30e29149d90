"""The players that run in this process: a subclass of `Agent`, or a plain function."""

import copy
import functools
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.agent import memory
from ptt_env.agent.answers import (
    ILLEGAL,
    Answers,
    Fault,
    as_probabilities,
    checked,
    read_actions_or_weights,
)
from ptt_env.agent.base import Agent, Hints
from ptt_env.agent.origins import is_our_module
from ptt_env.agent.player import Player
from ptt_env.agent.tracebacks import fault_of
from ptt_env.errors import IllegalMove
from ptt_env.games import Game, Needs
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats
from ptt_support.compiled import seconds_preparing
from ptt_support.errors import PttError, brief


class InProcessAgent(Player):
    """It runs `target`, which here is a subclass of `Agent`."""

    target: Any
    _is_prepared = False

    def __init__(self, agent: Agent) -> None:
        self.target = agent
        self.name = str(agent)
        self.games = agent.games
        self.exact = agent.exact
        self.files = agent.files
        self.version = agent.version
        self.detail = agent.detail
        self.may_be_declared_exact = False  # a class can say so itself
        # A user's subclass of one of our agents may play otherwise, so its hints do not count.
        self.is_shipped = is_our_module(type(agent).__module__)
        if self.is_shipped:
            self.hints = agent.hints
            self.may_be_copied = agent.hints.gains_by_threads
        elif isinstance(agent.hints, Hints):
            self.hints = Hints(uses_solver=agent.hints.uses_solver)

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        self._prepare_target(game)
        if not self._is_prepared and memory.game_hook(self.target):
            games = memory.sample_games(game)
            own = memory.copy_for_games(self.target, self.ask_about, games, str(self))
            if own is not None:
                self.target = own
                self.use_game_hook()
        self._is_prepared = True

    def _prepare_target(self, game: Game) -> None:
        self.target.prepare(game)
        self.files = tuple(map(Path, self.target.files))
        self.detail = self.target.detail
        if self.is_shipped and not self.epsilon:
            self.hints = self.target.hints  # `td` has a table for each game

    def use_game_hook(self) -> None:
        """From now on, call the agent's `begin_game` or `reset` before each game."""
        self.has_game_hook = True
        self.note_memory()

    def unwrapped(self) -> Agent:
        return self.target if isinstance(self.target, Agent) and not self.epsilon else self

    def identity(self) -> int:
        return id(memory.owner_of(self.target))

    def begin_game(self) -> None:
        hook = memory.game_hook(self.target) if self.has_game_hook else None
        if hook:
            hook()

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.target.scores(positions, rng)  # type: ignore[no-any-return]

    def close(self) -> None:
        self.target.close()

    def explain_move(self, position: Positions) -> dict[str, Any]:
        explain = getattr(self.target, "explain_move", super().explain_move)
        return explain(position)

    def ask_about(self, target: Any, position: Positions) -> Floats:
        """What a copy of the agent answers to one position; all 0 if it fails."""
        stand_in = copy.copy(self)
        stand_in.target = target
        rng = np.random.default_rng(0)
        return stand_in.unchecked_answers(position, rng, forgiving=True).probabilities

    def _answer(
        self, positions: Positions, rng: np.random.Generator, forgiving: bool, move_time: float
    ) -> Answers:
        legal = positions.legal  # as it is before the agent has had it
        compiling = seconds_preparing()
        answers = self.unchecked_answers(positions, rng, forgiving)
        compiling = seconds_preparing() - compiling  # which is ptt's time, and not the agent's
        if compiling:
            answers = answers._replace(seconds=max(answers.seconds - compiling, 0.0))
        return checked(answers, positions, legal, str(self))

    def unchecked_answers(
        self,
        positions: Positions,
        rng: np.random.Generator,
        forgiving: bool,
        on_progress: Callable[[], None] = lambda: None,
    ) -> Answers:
        """An illegal move costs only the position at fault. If `forgiving`, so does any error."""
        began = time.perf_counter()
        excused = (Exception, SystemExit) if forgiving else IllegalMove
        if self.batched and len(positions) > 1:
            shown = positions.copy(np.arange(len(positions))) if forgiving else positions
            try:
                return Answers(self._rows(shown, rng), {}, time.perf_counter() - began)
            except excused:  # go on to find the positions at fault
                pass
        probabilities = np.zeros(positions.legal.shape)
        faults = {}
        for row in range(len(positions)):
            on_progress()
            try:
                probabilities[row] = self._row(positions, row, rng)
            except excused as error:
                faults[row] = fault_of(error) if forgiving else Fault(ILLEGAL, str(error))
        return Answers(probabilities, faults, time.perf_counter() - began)

    def _rows(self, positions: Positions, rng: np.random.Generator) -> Floats:
        shape = positions.legal.shape
        return as_probabilities(self.target.policy(positions, rng), shape, str(self))

    def _row(self, positions: Positions, row: int, rng: np.random.Generator) -> Floats:
        return self._rows(positions.copy([row]), rng)[0]  # type: ignore[no-any-return]


class FunctionAgent(InProcessAgent):
    """Its `target` is a function of one position, or if it is `batched` of a whole batch."""

    def __init__(self, function: Callable[..., Any], batched: bool) -> None:
        self.target = function
        self.batched = batched
        self.name = getattr(function, "__name__", type(function).__name__)

    def __call__(self, *arguments: Any) -> Any:
        return self.target(*arguments)

    def _prepare_target(self, game: Game) -> None:
        pass

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return Agent.scores(self, positions, rng)

    def close(self) -> None:
        pass

    def _rows(self, positions: Positions, rng: np.random.Generator) -> Floats:
        legal = positions.legal.copy()  # the function may edit its own
        rows = read_actions_or_weights(self.target(positions), legal, positions.game, str(self))
        return np.ascontiguousarray(rows)

    def _row(self, positions: Positions, row: int, rng: np.random.Generator) -> Floats:
        if self.batched:
            return super()._row(positions, row, rng)
        answer = self.target(positions.one(row, rng))
        legal = positions.legal[row]
        is_action = type(answer) is int or isinstance(answer, np.integer)
        if is_action and 0 <= answer < len(legal):
            return _one_hot(len(legal))[answer]  # type: ignore[no-any-return]
        return read_actions_or_weights(answer, legal, positions.game, str(self))


@functools.cache
def _one_hot(cells: int) -> Floats:
    return np.eye(cells)


def as_player(agent: Agent) -> Player:
    return agent if isinstance(agent, Player) else InProcessAgent(agent)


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
