"""Games as descriptions, and the catalogue that they register in."""

from ptt_env.games import built_in as built_in
from ptt_env.games.catalogue import game_names, get_game, register_game, rules_of
from ptt_env.games.drawing import Drawing
from ptt_env.games.game import STANDARD, Game
from ptt_env.games.needs import ANY_GAME, OPEN_GAMES, Needs

__all__ = [
    "ANY_GAME",
    "OPEN_GAMES",
    "STANDARD",
    "Drawing",
    "Game",
    "Needs",
    "game_names",
    "get_game",
    "register_game",
    "rules_of",
]
