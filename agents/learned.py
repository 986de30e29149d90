"""What the agents that learned share: where their weights ship, and which games those fit."""

from pathlib import Path

from ptt_env.games import Game, game_names, get_game

SHIPPED = Path(__file__).with_name("weights")


def games_on_the_board_of(game: Game) -> tuple[str, ...]:
    """The game, and the one that differs from it only in having odds or not."""
    names = (game.name, *filter(None, [game.counterpart]))
    return names if game.has_odds else names[::-1]


def games_of(trained_on: Game) -> tuple[str, ...]:
    """A network that learned with odds can also play without them, but not the other way round."""
    return games_on_the_board_of(trained_on) if trained_on.has_odds else (trained_on.name,)


def shipped_weights(learner: str) -> dict[str, Path]:
    """By the game that they were trained on. One without odds follows its counterpart."""
    named = {name: SHIPPED / f"{learner}-{name}.npz" for name in game_names()}
    with_odds_first = sorted(named, key=lambda name: not get_game(name).has_odds)
    return {name: named[name] for name in with_odds_first if named[name].exists()}


def shipped_games(learner: str) -> tuple[str, ...]:
    played = (name for each in shipped_weights(learner) for name in games_of(get_game(each)))
    return tuple(dict.fromkeys(played))
