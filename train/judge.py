"""Which grids a learner is judged on, and its final results."""

import itertools
from collections.abc import Iterator
from typing import Any

from evaluate.analysis.analyst import Analyst
from evaluate.analysis.figures import FIGURES, basis
from evaluate.analysis.grids import choose_grids, usual_count
from evaluate.analysis.tracker import play_yardstick
from evaluate.arena.summary import RATES
from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Optimal, Random
from ptt_env.games import Game
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.grids.source import DEFAULT_SAMPLER, GridSource, grid_source
from ptt_env.loading.registry import make_agent
from ptt_env.rules import dice
from ptt_support.arrays import Floats
from ptt_support.records import Record
from ptt_support.terminal import percent, print_table, progress, share_with_margin, with_margin

YARDSTICKS = ("random", "alphabeta", "mcts", "td-net")
_KEPT = ("agent", "against", "grids", *FIGURES, "margins", "estimated")


class FinalResult(Record):
    """One row of a run's results: exact on a set of grids, or counted over games."""

    on: str | None = None
    agent: str
    against: str
    grids: int | None = None
    games: int | None = None
    win: float
    loss: float
    tie: float
    score: float
    regret: float | None = None
    exploitability: float | None = None
    margins: dict[str, float | None]
    estimated: bool | None = None


def validation_source(game: Game, grid: str | None, source: GridSource) -> GridSource:
    """A learner on sampled grids is judged on unseen ones; one on a file's grids, on those."""
    is_sampled = game.solvable and game.has_odds and (grid or DEFAULT_SAMPLER) in SAMPLERS
    return grid_source(game, grid) if is_sampled else source


def final_results(
    game: Game, grid: str | None, source: GridSource, agent: Agent, shown: bool
) -> list[FinalResult]:
    if not game.solvable:
        return _against_yardsticks(game, source, agent, shown)
    results = []
    for name, grids in _test_sets(game, grid, source).items():
        for found in Analyst(game, grids).analyse([agent, Random(), Optimal()], shown=shown):
            row = {key: getattr(found, key) for key in _KEPT}
            results.append(FinalResult(on=name, **row))
    return results


def _test_sets(game: Game, grid: str | None, source: GridSource) -> dict[str, Floats]:
    tests, unseen = {}, validation_source(game, grid, source)
    if unseen.name == DEFAULT_SAMPLER and unseen.sampler and game.benchmark:
        tests["the benchmark"] = choose_grids(game)
    elif unseen.sampler:
        tests[f"unseen {unseen.name} grids"] = choose_grids(game, unseen, key=dice.key("test"))
    if source.pool is not None:
        most = usual_count(game) // (5 if tests else 1)  # fewer, where it is only a second test
        name = "its training grids" if game.has_odds else game.name
        tests[name] = choose_grids(game, source, most=most)
    return tests


def _against_yardsticks(
    game: Game, source: GridSource, agent: Agent, shown: bool
) -> list[FinalResult]:
    """For the games that are not solved, where only play can tell."""
    results: list[FinalResult] = []
    yardsticks = [agent for agent in map(make_agent, YARDSTICKS) if game.name in agent.games]
    with progress("playing the yardsticks", len(yardsticks), shown) as report:
        for yardstick in yardsticks:
            found = play_yardstick(game, source, agent, yardstick, "test")
            row: dict[str, Any] = found.rates | {"margins": {"score": found.score().margin()}}
            results.append(FinalResult(agent=str(agent), against=str(yardstick), **row))
            report(len(results), "")
    return results


def _table(
    rows: list[FinalResult], name: str, figures: list[str]
) -> tuple[list[str], list[list[str]]]:
    def cells(row: FinalResult) -> list[str]:
        show = share_with_margin if row.games else with_margin
        measured = ("" if row[key] is None else show(row[key], row.margins[key]) for key in figures)
        label = row[name] + " (estimate)" * bool(row.estimated)
        return [label, *(percent(row[key]) for key in RATES), *measured]

    return [name, *RATES, *figures], [cells(row) for row in rows]


def result_tables(results: list[FinalResult]) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """A title, headers and rows for each test."""
    if results[0].games:
        title = f"{results[0].agent} in {results[0].games} games each (95% intervals)"
        yield title, *_table(results, "against", ["score"])
        return
    for name, group in itertools.groupby(results, lambda result: result.on):
        rows = sorted(group, key=lambda row: -row.score)
        gaps = ["regret", "exploitability"][: 1 + (rows[0].exploitability is not None)]
        title = f"Exact results against optimal on {name} ({basis(rows[0].grids or 1)})"
        yield title, *_table(rows, "agent", gaps)


def print_results(results: list[FinalResult]) -> None:
    for title, headers, rows in result_tables(results):
        print(f"\n{title}\n")
        print_table(headers, rows)
    print()
    if results[0].regret is not None:
        print("Regret is the score given away to perfect play: 0 is perfect, and 0.5 always loses.")
    if results[0].exploitability is not None:
        print("Exploitability is the same against an opponent that knows this agent's weaknesses.")
