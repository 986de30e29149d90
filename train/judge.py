"""Which grids a learner is judged on, and its final results."""

import itertools
from collections.abc import Iterator
from typing import Any

from evaluate.analysis.analyst import Analyst
from evaluate.analysis.figures import FIGURES, basis
from evaluate.analysis.grids import grids_to_analyse, usual_count
from evaluate.analysis.tracker import play_yardstick
from evaluate.arena.summary import RATES
from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Optimal, Random
from ptt_env.grids.source import DEFAULT_SAMPLER, GridSource, Purpose, grids_for
from ptt_env.loading.registry import make_agent
from ptt_support.arrays import Floats
from ptt_support.records import Record
from ptt_support.terminal import percent, print_table, progress, share_with_margin, with_margin
from train.base import RunConfig

YARDSTICKS = ("random", "alphabeta", "mcts", "td-net")
VALIDATION_GRIDS = "validation grids"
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


def judging_source(config: RunConfig, purpose: Purpose) -> GridSource:
    """A learner on sampled grids is judged on unseen ones; one on a file's grids, on those."""
    unseen = grids_for(purpose, config.get_game(), config.grid)
    return unseen if unseen.sampler else config.source()


def judging_sets(config: RunConfig, purpose: Purpose) -> dict[str, Floats]:
    """The sets of grids on which a run of a solved game ends, by their names in its results."""
    game = config.get_game()
    source = judging_source(config, purpose)
    sets = {}
    if source.sampler:
        if purpose == "validation":
            sets[VALIDATION_GRIDS] = grids_to_analyse(purpose, game, source)
        elif source.name == DEFAULT_SAMPLER and game.benchmark:
            sets["the benchmark"] = grids_to_analyse(purpose, game)
        else:
            sets[f"unseen {source.name} grids"] = grids_to_analyse(purpose, game, source)
    pool = config.source().pool
    if pool is not None:
        most = usual_count(game) // 5 if sets else usual_count(game)  # fewer for a second test
        name = "its training grids" if game.has_odds else game.name
        sets[name] = pool[:most]
    return sets


def final_results(config: RunConfig, agent: Agent, purpose: Purpose) -> list[FinalResult]:
    game = config.get_game()
    if not game.solvable:
        return _against_yardsticks(config, agent, purpose)
    results = []
    for name, grids in judging_sets(config, purpose).items():
        agents = [agent, Random(), Optimal()]
        for found in Analyst(game, grids).analyse(agents, shown=not config.quiet):
            row = {key: getattr(found, key) for key in _KEPT}
            results.append(FinalResult(on=name, **row))
    return results


def results_for(
    purpose: Purpose, config: RunConfig, results: list[FinalResult]
) -> list[FinalResult] | None:
    """The rows that `final_results` gave for this purpose, or None if some are missing."""
    names: set[str | None]
    if config.get_game().solvable:
        names = set(judging_sets(config, purpose))
    else:
        names = {VALIDATION_GRIDS if purpose == "validation" else None}
    rows = [row for row in results if row.on in names]
    return rows if {row.on for row in rows} == names else None


def _against_yardsticks(config: RunConfig, agent: Agent, purpose: Purpose) -> list[FinalResult]:
    """For the games that are not solved, where only play can tell."""
    game = config.get_game()
    source = judging_source(config, purpose)
    results: list[FinalResult] = []
    yardsticks = [each for each in map(make_agent, YARDSTICKS) if game.name in each.games]
    with progress("playing the yardsticks", len(yardsticks), not config.quiet) as report:
        for yardstick in yardsticks:
            found = play_yardstick(game, source, agent, yardstick, purpose)
            figures: dict[str, Any] = found.rates | {"margins": {"score": found.score().margin()}}
            row = FinalResult(agent=str(agent), against=str(yardstick), **figures)
            if purpose == "validation":
                row.on = VALIDATION_GRIDS
            results.append(row)
            report(len(results), "")
    return results


def _table(
    rows: list[FinalResult], name: str, figures: list[str]
) -> tuple[list[str], list[list[str]]]:
    def cells(row: FinalResult) -> list[str]:
        show = share_with_margin if row.games else with_margin
        measured = ("" if row[key] is None else show(row[key], row.margins[key]) for key in figures)
        label = f"{row[name]} (estimate)" if row.estimated else row[name]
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
        gaps = ["regret"] if rows[0].exploitability is None else ["regret", "exploitability"]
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
