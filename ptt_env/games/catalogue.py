"""The registered games, by name and rule."""

import functools
import warnings
from collections.abc import Callable
from importlib import metadata

import gymnasium

from ptt_env.games.game import STANDARD, Game
from ptt_env.rules.base import MOST_BOARD_CELLS, State
from ptt_support.compiled import inline_methods
from ptt_support.errors import PttError, describe, unknown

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
    inline_methods(type(game.start))
    _games.setdefault(game.name, {})[game.rule] = game
    for env_id, version in env_ids(game).items():
        gymnasium.register(
            env_id,
            entry_point="ptt_env.envs.single:TicTacToeEnv",
            vector_entry_point="ptt_env.envs.vector:TicTacToeVectorEnv",
            kwargs={"game": game.name, "version": version},
            # The env makes these checks itself. Unwrapped, it is quicker and its methods in reach.
            order_enforce=False,
            disable_env_checker=True,
        )


def register_family(family: Family) -> None:
    """Make games with parameters in their names known. They are not listed among the names."""
    _families.append(functools.cache(family))


def env_ids(game: Game) -> dict[str, int]:
    """A game's Gymnasium ids, each with its version of `info`. A `-v0` id brings a `-v1` along."""
    if not game.env_id or game.rule != STANDARD:
        return {}
    if game.env_id.endswith("-v0"):
        return {game.env_id: 0, game.env_id.removesuffix("-v0") + "-v1": 1}
    return {game.env_id: 1}


def _check(game: Game) -> None:
    """Kernels check no bounds, so a description must agree with its own rules."""
    start, squares = game.start, game.drawing.squares
    for method in (name for name in vars(State) if name[0] != "_"):
        if not hasattr(start, method):
            raise PttError(f"{game}: its state has no method {method}()")
    if start.board_cells() > MOST_BOARD_CELLS or start.boards() > 9:
        raise PttError(f"{game}: a game has at most 9 boards of {MOST_BOARD_CELLS} cells")
    drawn = squares if game.drawing.nested else 1, squares
    if drawn != (start.boards(), start.board_cells()) or game.cells != drawn[0] * squares:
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
        for found in filter(None, (family(name) for family in _families)):
            return _variants(found) if isinstance(found, str) else {STANDARD: found}
        if name in game_names():  # last, since looking through the other packages takes time
            return _games[name]
    raise unknown("game", name, game_names())


def get_game(name: str | Game, rule: str = STANDARD) -> Game:
    if isinstance(name, Game):
        return name
    variants = _variants(name)
    if isinstance(rule, str) and rule in variants:
        return variants[rule]
    if others := [other for other, rules in _games.items() if str(rule) in rules]:
        raise PttError(f"rule {rule!r} is for {' and '.join(others)}, not for {name}")
    raise unknown("rule", rule, {known: None for rules in _games.values() for known in rules})
