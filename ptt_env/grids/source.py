"""Where grids come from: a sampler, a pool or a user's function, for training or for a test."""

import dataclasses
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ptt_env.games import Game, get_game
from ptt_env.grids.check import check_grids
from ptt_env.grids.files import read_file
from ptt_env.grids.samplers import SAMPLERS, SHIFTED, Sampler, sample_numbered
from ptt_env.rules import dice
from ptt_env.uses import TEST_GRIDS, note_use
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, unknown
from ptt_support.memory import require_memory
from ptt_support.settings import read_count

DEFAULT_SAMPLER = "abraham"
BENCHMARK = "benchmark"
TEST_SETS = (BENCHMARK, *(f"{BENCHMARK}-{name}" for name in SHIFTED))
TEST_SET_VERSION = 1

Purpose = Literal["training", "validation", "test"]


@dataclass(frozen=True, eq=False)
class GridSource:
    """Exactly one of `sampler`, `pool` and `function` is set."""

    name: str
    cells: int
    sampler: Sampler | None = None
    pool: Floats | None = None
    function: Callable[..., Any] | None = None
    key: int = 0  # chooses among a sampler's or a function's endless lists of grids

    def take(self, first: int, count: int) -> Floats:
        """The grids numbered from `first`. A pool goes round in order."""
        require_memory(count * self.cells * 24, f"{count:,} grids")
        if self.pool is not None:
            return self.pool[np.arange(first, first + count) % len(self.pool)]
        grids = np.empty((count, self.cells, 3))
        if self.sampler:
            sample_numbered(np.empty(1, np.uint64), self.key, first, self.sampler, grids)
        else:
            for row in range(count):
                grids[row] = self._call(np.random.default_rng([self.key, first + row]))
        return grids

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Grids at random."""
        if self.pool is not None:
            return self.pool[rng.integers(len(self.pool), size=count)]
        return dataclasses.replace(self, key=int(rng.integers(2**63))).take(0, count)

    def _call(self, rng: np.random.Generator) -> Floats:
        assert self.function
        grid = check_grids(self.function(rng), f"the sampler {self.name}", cells=self.cells)
        if grid.size != self.cells * 3:
            raise PttError(f"the sampler {self.name} returned {len(grid)} grids, not one")
        return grid.reshape(self.cells, 3)


def grids_for(
    purpose: Purpose, game: Game, grid: Any = None, count: int | None = None, seed: int = 0
) -> GridSource:
    """The grids of a game for one purpose, or a pool of the first `count` of them.

    A sampler draws each purpose's grids from a stream of its own, so the three never meet, whatever
    their seeds. Only a pool that the user names is the same for all three.
    """
    if purpose == "test":
        note_use(TEST_GRIDS)
    keys = {
        "training": dice.key(seed, "grids"),
        "validation": dice.key("validation"),  # all seeds of a learner are compared on these
        "test": dice.key(seed, "test grids"),
    }
    source = dataclasses.replace(grid_source(game, grid), key=keys[purpose])
    if count is None:
        return source
    if source.pool is not None and count > len(source.pool):
        raise PttError(f"{count:,} grids are asked for, but {source.name} has {len(source.pool):,}")
    return GridSource(source.name, source.cells, pool=source.take(0, count))


def grid_source(game: Game, grid: Any = None) -> GridSource:
    """`grid` is None, the name of a sampler or a test set, a file, an array or a function."""
    if isinstance(grid, GridSource):
        return grid
    if not game.has_odds:
        always_good = np.tile([1.0, 0.0, 0.0], (1, game.cells, 1))
        given = always_good if grid is None else _with_odds(game, grid).pool
        if given is None or (given != always_good).any():
            raise PttError(f"{game} has no odds, so it takes no grid; use a probabilistic game")
        return GridSource("always good", game.cells, pool=always_good)
    return _with_odds(game, DEFAULT_SAMPLER if grid is None else grid)


def _with_odds(game: Game, grid: Any) -> GridSource:
    if callable(grid):
        try:
            inspect.signature(grid).bind(None)
        except TypeError:
            raise PttError("a grid sampler must take one argument, a NumPy generator") from None
        return GridSource(getattr(grid, "__name__", "given"), game.cells, function=grid)
    if not isinstance(grid, str | os.PathLike):
        pool = check_grids(grid, cells=game.cells).reshape(-1, game.cells, 3)
        return GridSource("the given grids", game.cells, pool=pool)
    if grid in SAMPLERS:
        return GridSource(str(grid), game.cells, sampler=SAMPLERS[str(grid)])
    if grid in TEST_SETS:
        return GridSource(str(grid), game.cells, pool=_test_set(game, str(grid)))
    path = Path(grid).expanduser()
    if str(grid).replace("-", "").isalpha() and not os.path.exists(path):  # noqa: PTH110 (Path raises on long names)
        raise unknown("sampler or grid file", grid, [*SAMPLERS, *TEST_SETS])
    return GridSource(str(grid), game.cells, pool=read_file(path, game.cells, game))


def _test_set(game: Game, name: str) -> Floats:
    note_use(TEST_GRIDS)
    shifted = Path(__file__).with_name(f"{name}-v{TEST_SET_VERSION}.npy")
    file = game.benchmark if name == BENCHMARK else shifted
    twentieths = None if file is None else np.load(file)
    if twentieths is None or twentieths.shape[1] < game.cells:
        raise PttError(f"{game} has no {name}; give a sampler, such as {DEFAULT_SAMPLER}")
    # A sampler draws each cell by itself, so a smaller board takes the first cells of a larger.
    return np.ascontiguousarray(twentieths[:, : game.cells] / 20)


def sample_grids(
    count: int, sampler: Any = DEFAULT_SAMPLER, *, seed: int = 0, game: str | Game = "probabilistic"
) -> Floats:
    """`count` grids, shape (count, cells, 3). A larger count starts with the same grids.

    `sampler` is the name of a sampler or of a test set, or anything else that `grid=` takes.
    A sampler gives the grids that ptt's trainers meet with this seed, and no test's.
    """
    count = read_count(count, "count", low=0)
    played = get_game(game)
    grid = sampler if played.has_odds else None
    return grids_for("training", played, grid, seed=read_count(seed, "seed")).take(0, count)
