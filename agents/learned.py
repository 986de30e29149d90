"""What the agents that learned share: where their weights ship, and which games those fit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ptt_env.agent.base import Agent
from ptt_env.games import Game, game_names, get_game
from ptt_env.loading.run_files import weights_path

SHIPPED = Path(__file__).with_name("weights")

Model = TypeVar("Model")


@dataclass(frozen=True)
class Weights(Generic[Model]):
    """A table or a network, and where it came from."""

    model: Model
    file: Path | None  # None while it is in training
    trained_on: Game | None  # None if the file does not say


class Learned(Agent, Generic[Model]):
    """An agent that may have other weights for each game. `prepare` says which of them play."""

    learned: dict[str, Weights[Model]] = {}  # noqa: RUF012 (by game; replaced, never changed)

    def use(self, weights: dict[str, Weights[Model]]) -> None:
        self.learned = weights
        self.games = tuple(weights)
        self.files = tuple(dict.fromkeys(each.file for each in weights.values() if each.file))

    def model_for(self, game: Game) -> Model:
        Agent.prepare(self, game)
        return self.learned[game.name].model

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        if not self.learned:
            return
        weights = self.learned[game.name]
        if weights.file:  # so that new weights for one game outdate no stored game of another
            self.files = (weights.file,)
        self.detail = _borrowed_from(weights.trained_on or game, game)


def _borrowed_from(trained_on: Game, game: Game) -> str:
    if trained_on.rule != game.rule:
        return f"weights learned on {trained_on} with the {trained_on.rule} rule"
    if trained_on.name != game.name:
        return f"weights learned on {trained_on}"
    return ""


def game_in(config: dict[str, Any]) -> Game:
    """The game of a network's training."""
    return get_game(config["game"], config["rule"])


def games_on_the_board_of(game: Game) -> tuple[str, ...]:
    """The game and the one that differs from it only in its odds. The one with odds comes first."""
    if game.counterpart is None:
        return (game.name,)
    if game.has_odds:
        return game.name, game.counterpart
    return game.counterpart, game.name


def games_of(trained_on: Game) -> tuple[str, ...]:
    """A network that learned with odds can also play without them, but not the other way round."""
    return games_on_the_board_of(trained_on) if trained_on.has_odds else (trained_on.name,)


def weights_by_game(
    all_weights: Iterable[Weights[Model]], fitting: Callable[[Game], tuple[str, ...]] = games_of
) -> dict[str, Weights[Model]]:
    """Each game gets the weights that were trained on it, or else others that fit it."""
    by_game: dict[str, Weights[Model]] = {}
    for weights in all_weights:
        assert weights.trained_on
        for name in fitting(weights.trained_on):
            by_game.setdefault(name, weights)
        by_game[weights.trained_on.name] = weights
    return by_game


def weight_files(learner: str, run: str | None) -> list[Path]:
    """The weights of a run, or without one all those that ship for this learner."""
    return [weights_path(run)] if run else list(_shipped(learner).values())


def shipped_games(learner: str) -> tuple[str, ...]:
    played = (name for trained_on in _shipped(learner) for name in games_of(trained_on))
    return tuple(dict.fromkeys(played))


def _shipped(learner: str) -> dict[Game, Path]:
    games = sorted(map(get_game, game_names()), key=lambda game: not game.has_odds)
    files = {game: SHIPPED / f"{learner}-{game}.npz" for game in games}
    return {game: file for game, file in files.items() if file.exists()}
