"""The flags by which every command chooses a game and its grids."""

from dataclasses import dataclass
from typing import Annotated, Literal

from ptt_env.games import STANDARD, Game, game_names, get_game
from ptt_env.grids.samplers import SAMPLERS
from ptt_support.flags import Seed
from ptt_support.settings import Checked, Option

GameName = Annotated[
    str, Option(f"{', '.join(game_names())}, or any probabilistic-RxC-K or classic-RxC-K")
]
Grid = Annotated[
    str | None,
    Option(f"a sampler ({', '.join(SAMPLERS)}), a grid file, benchmark, or benchmark-SAMPLER"),
]
GridCount = Annotated[int | None, Option("how many of those grids to use", low=1)]
Rule = Annotated[Literal["standard", "free"], Option("Ultimate's rule for the next board")]


@dataclass(frozen=True, kw_only=True)
class GameFlags(Checked):
    game: GameName = "probabilistic"
    seed: Seed = 0

    def get_game(self) -> Game:
        return get_game(self.game, getattr(self, "rule", STANDARD))
