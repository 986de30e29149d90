"""What an agent needs of a game."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ptt_env.games.catalogue import game_names, get_game
from ptt_env.games.game import Game
from ptt_support.errors import PttError


@dataclass(frozen=True)
class Needs(Collection[str]):
    """What an agent needs of a game. It is also the collection of the names of such games."""

    solver: bool = False
    odds: bool = False
    states: tuple[type, ...] = ()  # the rule sets that the agent is written for; by default any
    hidden: bool | None = False  # whether the odds must be hidden or in view; None for either

    def are_met_by(self, game: Game) -> bool:
        return (
            (game.solvable or not self.solver)
            and (game.has_odds or not self.odds)
            and self.hidden in (None, game.hides_odds)
            and (isinstance(game.start, self.states) or not self.states)
        )

    def __contains__(self, name: object) -> bool:
        try:
            return self.are_met_by(get_game(str(name)))
        except PttError:
            return False

    def __iter__(self) -> Iterator[str]:
        return (name for name in game_names() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


ANY_GAME = Needs(hidden=None)
OPEN_GAMES = Needs(hidden=False)  # for whatever reads the grid


def includes(games: Collection[str], game: Game) -> bool:
    """Whether an agent's `games` admit this game, which need not be registered in this process."""
    return games.are_met_by(game) if isinstance(games, Needs) else game.name in games
