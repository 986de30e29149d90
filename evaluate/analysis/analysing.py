"""`analyse`, and which grids it uses."""

from typing import Annotated, Any

from evaluate.analysis.analyst import ESTIMATE_GAMES, Analyst
from evaluate.analysis.figures import Analysis
from ptt_env.agent import Agent
from ptt_env.exactness import declared_exact
from ptt_env.games import Game, get_game
from ptt_env.grids.source import BENCHMARK, grid_source, grids_key
from ptt_env.registry import make_agent
from ptt_env.solver.base import require_solvable
from ptt_env.solver.graph import has_graph
from ptt_support.arrays import Floats
from ptt_support.settings import Option, read_count

Exploitability = Annotated[
    bool | None,
    Option("ask about every board, not only reachable ones; by default on 3×3"),
]
DeclareExact = Annotated[
    bool, Option("take a user's agent to make no random draws; this is checked")
]


def analyse(
    agent: Any,
    *,
    against: Any = "optimal",
    game: str = "probabilistic",
    grid: Any = None,
    grids: int | None = None,
    seed: int = 0,
    blunders: int = 3,
    exploitability: bool | None = None,
    declare_exact: bool = False,
    games: int = ESTIMATE_GAMES,
) -> Analysis:
    """Figures for a spec, function or `Agent`, by default over the benchmark.

    `grid` is a sampler, a file or an array, and `grids` how many of its grids to use. Without
    `exploitability`, the agent is asked only about boards that it can reach. An agent that is not
    exact, nor declared so, gets an estimate from about this many `games`.
    """
    played = get_game(game)
    chosen, games = choose_grids(played, grid, grids, seed), read_count(games, "games", low=4)
    blunders = read_count(blunders, "blunders", low=0)
    analyst = Analyst(played, chosen, exploitability=exploitability, games=games, seed=seed)
    return analyst.analyse([enter(agent, declare_exact)], make_agent(against), blunders)[0]


def enter(spec: Any, declare_exact: bool) -> Agent:
    """The agent, marked as exact if the user vouches for it."""
    agent = make_agent(spec)
    return declared_exact(agent) if declare_exact else agent


def sampled_grids(game: Game) -> int:
    """How many grids a sampler gives by default: fewer where each is slow to solve."""
    return 1000 if has_graph(game) else 100


def choose_grids(game: Game, grid: Any, count: int | None, seed: int) -> Floats:
    require_solvable(game)
    has_benchmark = game.has_odds and game.benchmark
    source = grid_source(game, BENCHMARK if grid is None and has_benchmark else grid)
    if count is not None:
        count = read_count(count, "grids", low=1)
    elif source.pool is None:
        count = sampled_grids(game)
    pool = source.limited(count, grids_key(seed)).pool
    assert pool is not None
    return pool
