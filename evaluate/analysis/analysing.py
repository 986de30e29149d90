"""`analyse`, which is `ptt exact` for one agent."""

import warnings
from collections.abc import Sequence
from typing import Annotated, Any

from evaluate.analysis.analyst import ESTIMATE_GAMES, Analyst
from evaluate.analysis.figures import ENOUGH_GRIDS, Analysis, basis
from evaluate.analysis.grids import WAS_TRAINED_HERE, grids_to_analyse, was_trained_on
from evaluate.analysis.matches import MatchAnalyst, analyst_for
from evaluate.arena.trial import tried
from ptt_env.agent.player import Player
from ptt_env.games import Game, get_game
from ptt_support.settings import Option, read_count

Cores = Annotated[int | None, Option("cores to use; by default all", low=1, high=256)]
Exploitability = Annotated[
    bool | None,
    Option("ask about every board, not only reachable ones; by default on 3×3"),
]


def analyse(
    agent: Any,
    *,
    against: Any = None,
    game: str = "probabilistic",
    grid: Any = None,
    grids: int | None = None,
    seed: int = 0,
    blunders: int = 3,
    exploitability: bool | None = None,
    declare_exact: bool = False,
    games: int = ESTIMATE_GAMES,
    workers: int | None = None,
) -> Analysis:
    """Figures for a spec, function or `Agent`, by default over the benchmark.

    `grid` is a sampler, a file or an array, and `grids` how many of its grids to use. Without
    `exploitability`, the agent is asked only about boards that it can reach. An agent that is not
    exact, nor declared so, gets an estimate from about this many `games`. `workers` limits
    the cores that are used. The opponent is `optimal`, unless the game has its own.
    """
    played = get_game(game)
    chosen = grids_to_analyse("test", played, grid, grids, seed)
    games = read_count(games, "games", low=4)
    blunders = read_count(blunders, "blunders", low=0)
    workers = None if workers is None else read_count(workers, "workers", low=1)
    analyst = analyst_for(
        played, chosen, exploitability=exploitability, games=games, seed=seed, workers=workers
    )
    if 1 < len(chosen) < ENOUGH_GRIDS:
        warnings.warn(f"the figures are {basis(len(chosen))}", stacklevel=2)
    player = tried(agent, played, declare_exact)
    return analyse_and_warn(analyst, [player], opponent_for(against, played), blunders)[0]


def opponent_for(against: Any, game: Game) -> Player | None:
    if against is None:
        return None
    game.require_choice_of_opponent()
    return tried(against, game)


def analyse_and_warn(
    analyst: Analyst | MatchAnalyst, agents: Sequence[Player], *options: Any
) -> list[Analysis]:
    """`analyst.analyse`, with a warning for what a user should know."""
    results = analyst.analyse(agents, *options)
    for agent, result in zip(agents, results, strict=True):
        if was_trained_on(agent, analyst.game, analyst.grids):
            warnings.warn(f"{agent} {WAS_TRAINED_HERE}", stacklevel=1)
        if result.illegal_reason:
            warn_of_illegal_moves(result.agent, result.illegal, result.illegal_reason)
    return results


def warn_of_illegal_moves(name: str, share: float, reason: str) -> None:
    warnings.warn(
        f"{name} loses {share:.2%} of its games by an illegal move: {reason}", stacklevel=1
    )
