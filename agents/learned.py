"""What the agents that learned share: where their weights ship, and which games those fit."""

from pathlib import Path

from ptt_env.games import Game, game_names, get_game

SHIPPED = Path(__file__).with_name("weights")


def games_on_the_board_of(game: Game) -> tuple[str, ...]:
    """The game, and those that differ from it only in having odds or not."""

    def board(game: Game) -> object:
        return type(game.start), game.drawing, game.lines

    others = (name for name in game_names() if board(get_game(name)) == board(game))
    return tuple(dict.fromkeys([*others, game.name]))
