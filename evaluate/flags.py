"""The flags by which every command chooses a game, its grids and a board."""

from dataclasses import dataclass
from typing import Annotated, Literal

from ptt_env.games import STANDARD, Game, game_names, get_game
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.grids.source import BENCHMARK, grid_source, grids_key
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

    def get_game(self) -> Game:
        return get_game(self.game, getattr(self, "rule", STANDARD))


@dataclass(frozen=True, kw_only=True)
class BoardFlags(GameFlags):
    grid: Grid = None
    pick: Annotated[int | None, Option("which grid of a pool, counting from 1", low=1)] = None
    board: Annotated[str | None, Option("x, o or . for each cell; by default empty")] = None
    json: Json = False

    def position(self) -> Positions:
        game = self.get_game()
        state = game.start if self.board is None else game.read_board(self.board)
        source = grid_source(game, self.grid)
        size = None if source.pool is None else len(source.pool)
        if size and ((self.pick or 1) > size or (size > 1 and not self.pick)):
            name = "the benchmark" if source.name == BENCHMARK else source.name
            raise PttError(f"{name} holds {size:,} grids; choose one with --pick 1 to {size}")
        grids = source.numbered(grids_key(self.seed), (self.pick or 1) - 1, 1)
        return Positions.of_state(state, GridBatch(game, grids))
