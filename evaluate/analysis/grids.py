"""Which grids an agent is measured on."""

import contextlib
from typing import Any

from ptt_env.agent.base import Agent
from ptt_env.games import Game
from ptt_env.grids.samplers import SHIFTED
from ptt_env.grids.source import BENCHMARK, DEFAULT_SAMPLER, grid_source, grids_key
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


def choose_grids(
    game: Game, grid: Any = None, count: Any = None, key: int = grids_key(0), most: Any = None
) -> Floats:
    """`count` grids, or up to `most`, of a sampler under `key` or of a pool: the benchmark's."""
    require_solvable(game)
    has_benchmark = game.has_odds and game.benchmark
    source = grid_source(game, BENCHMARK if grid is None and has_benchmark else grid)
    if count is not None:
        count = read_count(count, "grids", low=1)
    elif source.pool is None:
        count = most or usual_count(game)
    pool = source.limited(count, key).pool
    assert pool is not None
    return pool[:most]


def grids_by_test(game: Game, most: int | None = None) -> dict[str, Floats]:
    """The main test set, and then the shifted ones."""
    usual = game.name if not game.has_odds else BENCHMARK if game.benchmark else DEFAULT_SAMPLER
    tests = {usual: choose_grids(game)[:most]}
    for name in SHIFTED if game.has_odds else ():
        tests[name] = choose_grids(game, f"{BENCHMARK}-{name}", most=most)
    return tests


def was_trained_on(agent: Agent, game: Game, grids: Floats) -> bool:
    """Whether it comes from a run whose pool of training grids held any of these."""
    runs = (file.with_name(RUN_FILE) for file in agent.files if file.name == WEIGHTS_FILE)
    for run in runs if game.has_odds else ():
        with contextlib.suppress(PttError):  # its record or its grid file is gone
            config = read_record(run, "run")["config"]
            source, key = grid_source(game, config["grid"]), grids_key(config["seed"])
            pool = source.limited(min(config["grids"] or 0, _GRIDS_COMPARED) or None, key).pool
            if pool is not None and {*map(bytes, pool)} & {*map(bytes, grids[:_GRIDS_COMPARED])}:
                return True
    return False
