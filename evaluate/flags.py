"""The flags by which every command chooses a game, its grids and a board."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from ptt_env.games import STANDARD, Game, game_names, get_game
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.grids.source import BENCHMARK, grids_for
from ptt_env.positions.base import Positions
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.errors import PttError
from ptt_support.flags import Json, Seed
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
    plays_hidden_odds: ClassVar[bool] = False

    def get_game(self) -> Game:
        game = get_game(self.game, getattr(self, "rule", STANDARD))
        if not self.plays_hidden_odds:
            game.require_open_odds("this command")
        return game


@dataclass(frozen=True, kw_only=True)
class BoardFlags(GameFlags):
    grid: Grid = None
    pick: Annotated[int | None, Option("which grid of a pool, counting from 1", low=1)] = None
    board: Annotated[str | None, Option("x, o or . for each cell; by default empty")] = None
    json: Json = False

    def position(self) -> Positions:
        game = self.get_game()
        state = game.start if self.board is None else game.read_board(self.board)
        # The same seed gives the same grid here as in `ptt play` and `sample_grids`.
        source = grids_for("training", game, self.grid, seed=self.seed)
        pick = self.pick or 1
        if source.pool is not None:
            size = len(source.pool)
            if pick > size or (size > 1 and self.pick is None):
                name = "the benchmark" if source.name == BENCHMARK else source.name
                raise PttError(f"{name} holds {size:,} grids; choose one with --pick 1 to {size}")
        return Positions.of_state(state, GridBatch(game, source.take(pick - 1, 1)))
