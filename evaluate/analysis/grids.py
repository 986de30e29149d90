"""Which grids an agent is measured on."""

import contextlib
from typing import Any

from ptt_env.agent.base import Agent
from ptt_env.games import Game
from ptt_env.grids.samplers import SHIFTED
from ptt_env.grids.source import (
    BENCHMARK,
    DEFAULT_SAMPLER,
    Purpose,
    grid_source,
    grids_for,
)
from ptt_env.loading.run_files import RUN_FILE, WEIGHTS_FILE
from ptt_env.solver.base import require_solvable
from ptt_env.solver.graph import has_graph
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.settings import read_count
from ptt_support.storage import read_record

WAS_TRAINED_HERE = "was trained on grids that it is measured on here, which may flatter it"
_GRIDS_COMPARED = 10_000


def usual_count(game: Game) -> int:
    """How many grids a sampler gives by default: fewer where each is slow to solve."""
    return 1000 if has_graph(game) else 100


def grids_to_analyse(
    purpose: Purpose,
    game: Game,
    grid: Any = None,
    count: Any = None,
    seed: int = 0,
    most: int | None = None,
) -> Floats:
    """`count` of the `grids_for` that purpose, or else up to `most`, or else the usual number.

    A test that names no grids gets the game's benchmark, if it has one.
    """
    require_solvable(game)
    if purpose == "test" and grid is None and game.has_odds and game.benchmark:
        grid = BENCHMARK
    source = grid_source(game, grid)
    if count is not None:
        count = read_count(count, "grids", low=1)
    elif source.pool is None:
        count = most or usual_count(game)
    pool = grids_for(purpose, game, source, count, seed).pool
    assert pool is not None
    return pool[:most]


def grids_by_test(game: Game, most: int | None = None) -> dict[str, Floats]:
    """The main test set, and then the shifted ones."""
    main = grids_to_analyse("test", game)[:most]
    if not game.has_odds:
        return {game.name: main}
    tests = {BENCHMARK if game.benchmark else DEFAULT_SAMPLER: main}
    for name in SHIFTED:
        tests[name] = grids_to_analyse("test", game, f"{BENCHMARK}-{name}", most=most)
    return tests


def was_trained_on(agent: Agent, game: Game, grids: Floats) -> bool:
    """Whether it comes from a run whose pool held any of these grids, as one file for both does."""
    if not game.has_odds:
        return False
    runs = [file.with_name(RUN_FILE) for file in agent.files if file.name == WEIGHTS_FILE]
    for run in runs:
        with contextlib.suppress(PttError):  # its record or its grid file is gone
            config = read_record(run, "run")["config"]
            count = config["grids"] and min(config["grids"], _GRIDS_COMPARED)
            pool = grids_for("training", game, config["grid"], count, config["seed"]).pool
            measured = set(map(bytes, grids[:_GRIDS_COMPARED]))
            if pool is not None and measured & set(map(bytes, pool)):
                return True
    return False
