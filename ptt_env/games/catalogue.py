"""The registered games, by name and rule."""

import functools
import warnings
from collections.abc import Callable
from importlib import metadata

import gymnasium

from ptt_env.games.game import STANDARD, Game
from ptt_env.rules.base import MOST_BOARD_CELLS, State
from ptt_support.errors import PttError, describe, unknown

ENV_VERSION = 1  # of what the envs return. A saved spec holds it, so a later form can refuse that.

# Given a name of its own, a family makes that game, or gives the name that it usually goes by.
Family = Callable[[str], Game | str | None]

_games: dict[str, dict[str, Game]] = {}
_families: list[Family] = []


def register_game(game: Game) -> None:
    """Make a game known by its name, and to Gymnasium by its `env_id`."""
    _check(game)
    if game.rule in _games.get(game.name, {}):
        raise PttError(f"the game {game} is already registered")
    if game.rule != STANDARD and game.name not in _games:
        raise PttError(f"register {game} under its standard rule first")
    _games.setdefault(game.name, {})[game.rule] = game
    if game.env_id and game.rule == STANDARD:
        gymnasium.register(
            game.env_id,
            entry_point="ptt_env.envs.single:TicTacToeEnv",
            vector_entry_point="ptt_env.envs.vector:TicTacToeVectorEnv",
            kwargs={"game": game.name, "version": ENV_VERSION},
            # The env makes these checks itself. Unwrapped, it is quicker and its methods in reach.
            order_enforce=False,
            disable_env_checker=True,
        )


def register_family(family: Family) -> None:
    """Make games with parameters in their names known. They are not listed among the names."""
    _families.append(functools.cache(family))


def _check(game: Game) -> None:
    """Kernels check no bounds, so a description must agree with its own rules."""
    start = game.start
    squares = game.drawing.squares
    for method in vars(State):
        if not method.startswith("_") and not hasattr(start, method):
            raise PttError(f"{game}: its state has no method {method}()")
    if start.board_cells() > MOST_BOARD_CELLS or start.boards() > 9:
        raise PttError(f"{game}: a game has at most 9 boards of {MOST_BOARD_CELLS} cells")
    boards = squares if game.drawing.nested else 1
    if start.boards() != boards or start.board_cells() != squares or game.cells != boards * squares:
        raise PttError(f"{game}: its cells, its drawing and its state differ in size")
    if not all(0 <= square < squares for line in game.lines for square in line):
        raise PttError(f"{game}: a line leaves the board")
    if any(sorted(order) != list(range(game.cells)) for order in game.symmetries):
        raise PttError(f"{game}: a symmetry must list each cell once")


@functools.cache
def _register_other_packages() -> None:
    """Each entry point in the group `ptt.games` names a module that registers its games."""
    for entry in metadata.entry_points(group="ptt.games"):
        try:
            entry.load()
        except Exception as error:
            warnings.warn(
                f"the game {entry.name} cannot be loaded: {describe(error)}", stacklevel=1
            )


def game_names() -> list[str]:
    _register_other_packages()
    return list(_games)


def rules_of(name: str) -> list[str]:
    return list(_variants(name))


def _variants(name: object) -> dict[str, Game]:
    """The games of this name, by rule."""
    if isinstance(name, str):
        if name in _games:
            return _games[name]
        for family in _families:
            found = family(name)
            if isinstance(found, str):
                return _variants(found)
            if found is not None:
                return {STANDARD: found}
        if name in game_names():  # last, since looking through the other packages takes time
            return _games[name]
    raise unknown("game", name, game_names())


def get_game(name: str | Game, rule: str = STANDARD) -> Game:
    if isinstance(name, Game):
        return name
    variants = _variants(name)
    if isinstance(rule, str) and rule in variants:
        return variants[rule]
    others = [other for other, rules in _games.items() if str(rule) in rules]
    if others:
        raise PttError(f"rule {rule!r} is for {' and '.join(others)}, not for {name}")
    known = dict.fromkeys(each for rules in _games.values() for each in rules)
    raise unknown("rule", rule, known)
