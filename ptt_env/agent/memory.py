"""Agents with memory: which method begins a game, and whether earlier questions change an answer.

A method named `begin_game` is taken at its word. One named `reset` may begin a game, or may start
learning afresh, so it is tried on copies of the agent and never called on the user's own object.
"""

import copy
import functools
import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ptt_env.agent.answers import SUM_TOLERANCE
from ptt_env.agent.player import Player
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.grids.source import sample_grids
from ptt_env.positions.base import Positions
from ptt_env.positions.blind import as_shown
from ptt_env.positions.match import Match
from ptt_env.rules.base import LIVE
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.errors import describe

Games = Sequence[Sequence[Positions]]  # one side's positions, game by game
Ask = Callable[[Any, Positions], Floats]  # what a copy of the agent answers; all 0 if it fails

MOST_REPLAYS = 4  # of the sample games, in trying a reset()
_SAMPLE_GAMES = 6
_SAMPLE_TURNS = 8  # of each game
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_CURE = (
    "if reset() begins a game, name it begin_game(); "
    "if not, give a function that hides it, as in `lambda position: learner.act(position)`"
)


def game_hook(target: Any) -> Callable[[], object] | None:
    """The `begin_game` or else the `reset` of an agent, a callable object or a method's owner."""
    for name in ("begin_game", "reset"):
        method = getattr(owner_of(target), name, None)
        try:
            inspect.signature(method).bind()  # type: ignore[arg-type]
        except (TypeError, ValueError):  # it has none, or one that needs arguments
            continue
        return method
    return None


def owner_of(target: Any) -> Any:
    return target.__self__ if inspect.ismethod(target) else target


def is_declared(target: Any) -> bool:
    """Whether its hook is sure to be meant for games. A function has one for no other reason."""
    begin_game = getattr(owner_of(target), "begin_game", None)
    return game_hook(target) == begin_game or inspect.isfunction(target)


@functools.cache
def sample_games(game: Game) -> Games:
    """The positions that x meets in a few games of random moves."""
    rng = np.random.default_rng(0)
    games = []
    for number, grid in enumerate(sample_grids(_SAMPLE_GAMES, game=game)):
        match = Match(GridBatch(game, grid[None]), game.start, "xo"[number % 2])
        turns: list[Positions] = []
        while match.state.result() == LIVE and len(turns) < _SAMPLE_TURNS:
            position = match.positions
            if match.to_move == "x":
                turns.append(as_shown(position))
            match = match.play(int(rng.choice(np.flatnonzero(position.legal[0]))), rng)
        games.append(turns)
    return games


def copy_for_games(target: Any, ask: Ask, games: Games, name: str) -> Any:
    """The copy of the agent whose hook is to be called before each game, or None if none is."""
    try:
        own = copy.deepcopy(target)
    except Exception as error:
        if is_declared(target):
            return target
        cause = f"{name} has a reset(), but cannot be copied to try it ({describe(error)})"
        raise AgentError(f"{cause}; {_CURE}") from None
    if is_declared(target) or _reset_begins_a_game(own, ask, games, name):
        return own
    return None


def hook_begins_a_game(target: Any, ask: Ask, games: Games, name: str) -> bool:
    """The same question for an agent in a process of its own, where no user's object is at stake.

    As a rule its `reset` changes nothing in an agent that was just loaded, which settles it.
    """
    if is_declared(target):
        return True
    try:
        own = copy.deepcopy(target)
    except Exception:
        if _changed_by_reset(target):
            raise AgentError(f"reset() changes what {name} was loaded with; {_CURE}") from None
        return True
    return not _changed_by_reset(own) or _reset_begins_a_game(target, ask, games, name)


def _reset_begins_a_game(given: Any, ask: Ask, games: Games, name: str) -> bool:
    """Whether all that `reset` takes away is memory of a game. Raises if that cannot be told."""

    def fresh() -> Any:
        agent = copy.deepcopy(given)
        _reset(agent)
        return agent

    def play(agent: Any, reset_between_games: bool = False) -> Floats:
        answers = []
        for number, turns in enumerate(games):
            if number and reset_between_games:
                _reset(agent)
            answers += [ask(agent, position) for position in turns]
        return np.concatenate(answers)

    agent = fresh()
    before = _state(agent)
    reset_once = play(agent)
    changed_by_play = _changes(before, _state(agent))
    changed_by_reset = _changed_by_reset(copy.deepcopy(given))
    if reset_once.any() and not play(copy.deepcopy(given)).any():
        return True  # it cannot move at all before a reset
    if _alike(reset_once, play(fresh(), reset_between_games=True)):
        # It needs no reset between games, unless for a memory that these few games did not show.
        return bool(changed_by_play) and not changed_by_reset
    if not changed_by_reset:
        return True
    # Put back whatever reset() changed but play does not. If the play stays, nothing was wiped.
    agent = fresh()
    for attribute, value in _attributes(copy.deepcopy(given)).items():
        is_memory = attribute in changed_by_play and not isinstance(value, _GENERATORS)
        if attribute in changed_by_reset and not is_memory:
            object.__setattr__(owner_of(agent), attribute, value)
    if _alike(reset_once, play(agent)):
        return True
    raise AgentError(f"reset() may wipe what {name} has learned; {_CURE}")


def has_memory(player: Player, game: Game) -> bool:
    """Whether a prepared player's answers depend on the order of the questions, not on chance."""
    if player.is_shipped or player.remembers:
        return player.remembers
    forwards = [position for turns in sample_games(game) for position in turns]

    def ask(position: Positions) -> Floats:
        return player.answer(position, np.random.default_rng(0), forgiving=True).probabilities

    def both_ways() -> tuple[Floats, Floats]:
        there = [ask(position) for position in forwards]
        back = [ask(position) for position in reversed(forwards)]
        return np.concatenate(there), np.concatenate(back[::-1])

    if _alike(*both_ways()):
        return False
    there, back = both_ways()
    there_again, back_again = both_ways()
    return _alike(there, there_again) and _alike(back, back_again) and not _alike(there, back)


def _alike(answers: Floats, others: Floats) -> bool:
    return bool(np.allclose(answers, others, rtol=0, atol=SUM_TOLERANCE, equal_nan=True))


def _reset(target: Any) -> None:
    owner_of(target).reset()


def _changed_by_reset(target: Any) -> set[str]:
    """Reset it, and return the attributes that it had before and that are now different."""
    before = _state(target)
    _reset(target)
    return _changes(before, _state(target)) & before.keys()


def _attributes(target: Any) -> dict[str, Any]:
    owner = owner_of(target)
    in_slots = [name for name in getattr(owner, "__slots__", ()) if hasattr(owner, name)]
    return {name: getattr(owner, name) for name in in_slots} | getattr(owner, "__dict__", {})


def _state(target: Any) -> dict[str, int]:
    return {name: _checksum(value) for name, value in _attributes(target).items()}


def _checksum(value: Any) -> int:
    import cloudpickle  # late, since few agents have a reset()

    try:
        return hash(cloudpickle.dumps(value))
    except Exception:  # such as an open file
        return id(value)


def _changes(before: dict[str, int], after: dict[str, int]) -> set[str]:
    return {name for name in before | after if before.get(name) != after.get(name)}
