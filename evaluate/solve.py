"""Draw a board with its odds and the exact value of every move, x to move."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ptt_env.baselines import Optimal
from ptt_env.flags import GameFlags, Grid
from ptt_env.grids.source import BENCHMARK, grid_source, grids_key
from ptt_env.positions import Positions
from ptt_env.render.scene import Scene
from ptt_env.render.text import as_text
from ptt_env.solver.base import require_solvable
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.commands import command
from ptt_support.errors import PttError
from ptt_support.flags import Json, read_flags
from ptt_support.settings import Option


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


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = BoardFlags(**read_flags(BoardFlags, argv, "solve", __doc__))
    require_solvable(flags.get_game())
    position, rng = flags.position(), np.random.default_rng(0)
    scores = Optimal().scores(position, rng)[0]
    best = np.flatnonzero(Optimal().policy(position, rng)[0]).tolist()
    moves = {cell: float(scores[cell]) for cell in np.flatnonzero(position.legal[0]).tolist()}
    value = max(moves.values())
    if flags.json:
        named = {str(cell + 1): score for cell, score in moves.items()}
        print(json.dumps({"value": value, "moves": named, "best": [cell + 1 for cell in best]}))
        return
    notes = {cell: f"{score:.4f}" + " *" * (cell in best) for cell, score in moves.items()}
    print(as_text(Scene(position.game, position.state(0), position.grids[0]), notes))
    print("Each cell shows x's score after that move, if both then play their best.")
    print(f"Best (*): cell {', '.join(str(cell + 1) for cell in best)}, scoring {value:.4f}")


if __name__ == "__main__":
    main()
