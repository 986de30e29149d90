"""Exact win rates, regret and exploitability of any agent whose probabilities are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluate.analysis.blunders import Blunder, BlunderSearch
from evaluate.analysis.chunks import chunks, require_exact
from ptt_env.agent import Agent
from ptt_env.baselines import Optimal
from ptt_env.games import Game, get_game
from ptt_env.grids.source import BENCHMARK, grid_source, grids_key
from ptt_env.registry import make_agent
from ptt_env.solver.base import require_solvable
from ptt_support.arrays import Floats
from ptt_support.intervals import margin
from ptt_support.settings import Option, Setting
from ptt_support.terminal import progress

SAMPLED_GRIDS = 1000
FIGURES = ("win", "loss", "tie", "score", "regret", "exploitability")


@dataclass(frozen=True)
class Figures:
    """Means over grids, as fractions. Regret is always against `optimal`."""

    win: float
    loss: float
    tie: float
    score: float
    regret: float
    exploitability: float
    margins: dict[str, float | None]  # half of each figure's 95% interval; None on one grid


@dataclass(frozen=True)
class Analysis(Figures):
    """Figures with a fair coin for the first move, then by seat, and the worst blunders."""

    agent: str
    against: str
    details: dict[str, str]  # by agent, such as the engine that played
    grids: int
    first: Figures
    second: Figures
    blunders: Sequence[Blunder]


def analyse(
    agent: Any,
    *,
    against: Any = "optimal",
    game: str = "probabilistic",
    grid: Any = None,
    grids: int | None = None,
    seed: int = 0,
    blunders: int = 3,
) -> Analysis:
    """Exact figures for a spec, function or `Agent`, by default over the benchmark.

    `grid` is a sampler, a file or an array, and `grids` how many of its grids to use.
    """
    played = get_game(game)
    chosen = choose_grids(played, grid, grids, seed)
    blunders = Setting("blunders", int, False, Option("", low=0), 0).read(blunders)
    return analyse_all([make_agent(agent)], make_agent(against), played, chosen, blunders)[0]


def choose_grids(game: Game, grid: Any, count: int | None, seed: int) -> Floats:
    require_solvable(game)
    count = Setting("grids", int, True, Option("", low=1), None).read(count)
    has_benchmark = game.has_odds and game.benchmark
    source = grid_source(game, BENCHMARK if grid is None and has_benchmark else grid)
    pool = source.limited(
        count or (SAMPLED_GRIDS if source.pool is None else None), grids_key(seed)
    )
    assert pool.pool is not None
    return pool.pool


def analyse_all(
    agents: Sequence[Agent],
    against: Agent,
    game: Game,
    grids: Floats,
    blunders: int = 0,
    shown: bool = False,
) -> list[Analysis]:
    for agent in (*agents, against):
        require_exact(agent, game)
    parts: list[list[Floats]] = [[] for _ in agents]
    searches = [BlunderSearch(game) for _ in agents]
    with progress("exact analysis", len(grids), shown) as report:
        done = 0
        for chunk in chunks(game, grids):
            best, optimal = chunk.best_scores(), chunk.policy(Optimal())
            opponent = optimal if isinstance(against, Optimal) else chunk.policy(against)
            for agent, part, search in zip(agents, parts, searches, strict=True):
                policy = optimal if isinstance(agent, Optimal) else chunk.policy(agent)
                rates = chunk.rates(policy, opponent)
                score = rates @ [1, 0, 0.5]
                regret = best - (score if opponent is optimal else chunk.score(policy, optimal))
                part.append(np.dstack([rates, score, regret, best - chunk.worst_score(policy)]))
                if blunders:
                    search.add(*chunk.visits_and_costs(policy, optimal))
            report(done := done + chunk.count, "grids")
    return [
        Analysis(
            **_means(table.mean(axis=1)),
            agent=str(agent),
            against=str(against),
            details={str(each): each.detail for each in (agent, against) if each.detail},
            grids=len(grids),
            first=Figures(**_means(table[:, 0])),
            second=Figures(**_means(table[:, 1])),
            blunders=search.worst(agent, grids, blunders),
        )
        for agent, table, search in zip(agents, map(np.concatenate, parts), searches, strict=True)
    ]


def _means(by_grid: Floats) -> dict[str, Any]:
    by_grid = np.where(np.abs(by_grid) < 1e-13, 0.0, by_grid)  # rounding is not regret
    columns = dict(zip(FIGURES, by_grid.T, strict=True))
    means = {name: float(column.mean()) for name, column in columns.items()}
    return means | {"margins": {name: margin(column) for name, column in columns.items()}}
