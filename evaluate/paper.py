"""The published results of the ProbLog paper and of Sun, beside ours: as played, and exactly."""

import functools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from evaluate.analysis.analyst import Analyst, Totals
from evaluate.arena.duels import Block, block_ranges, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.summary import RATES, Summary
from ptt_env.games import get_game
from ptt_env.grids.source import BENCHMARK, sample_grids
from ptt_env.loading.registry import make_agent, make_player
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.commands import command, note
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.flags import Json, Seed, Workers, read_flags
from ptt_support.folders import FolderFlags, Job, claim_folder
from ptt_support.intervals import margin
from ptt_support.plots import new_axes, save_plot
from ptt_support.settings import Option
from ptt_support.storage import side_file, write_record
from ptt_support.terminal import print_table, progress
from ptt_support.threads import cores

FILES = ("paper.json", "paper.png")
STANDARD_ERRORS = 3  # among 33 figures, two standard errors would mark one or two by chance
GAME = get_game("probabilistic")


class Published(NamedTuple):
    agent: str
    against: str
    percents: tuple[float, float, float]
    games: int = 1000
    sampler: str = "abraham"


PUBLISHED = (
    Published("win-fast", "random", (70.6, 26.4, 3.0)),
    Published("conquer-aggressive", "random", (66.7, 29.3, 4.0)),
    Published("tie-fast", "random", (54.3, 40.9, 4.8)),
    Published("conquer-defensive", "random", (58.0, 35.6, 6.4)),
    Published("win-fast", "optimal", (36.1, 60.1, 3.8)),
    Published("conquer-aggressive", "optimal", (38.0, 58.2, 3.8)),
    Published("tie-fast", "optimal", (29.0, 67.6, 3.4)),
    Published("conquer-defensive", "optimal", (32.0, 61.9, 6.1)),
    Published("sun", "random", (66, 28, 6), 10_000, "sun"),
    Published("sun", "optimal", (33.0, 59.5, 7.5), 750, "sun"),
    Published("random", "optimal", (24.7, 71.2, 4.1), 750, "sun"),
)


@dataclass(frozen=True, kw_only=True)
class Flags(FolderFlags):
    games: Annotated[int, Option("games to play in each pairing", low=4, high=10**7)] = 1000
    grids: Annotated[int, Option("grids for the exact rates", low=2, high=1000)] = 1000
    engine: Annotated[Literal["compiled", "problog"], Option("for the played games")] = "compiled"
    seed: Seed = 0
    workers: Workers = None
    json: Json = False


def play(pairing: Published, games: int, seed: int = 0, engine: str = "compiled") -> Summary:
    spec = f"{pairing.agent}={pairing.agent}:engine={engine}"
    agent = make_agent(spec if pairing.sampler == "abraham" else pairing.agent)
    sides = Referee(agent), Referee(make_agent(pairing.against))
    grids = sample_grids(games // 2, pairing.sampler, seed=seed)
    ranges = block_ranges(GAME, len(grids))
    blocks = (Block(seed, numbers.start, GridBatch(GAME, grids[numbers])) for numbers in ranges)
    return Summary(play_duel(block, sides) for block in blocks)


def _exact_rates(count: int, name: str) -> dict[Published, Floats]:
    """The rates of an agent's pairings, shape (grids, RATES), on the benchmark or `sun` grids."""
    agent = make_player(name)
    pairings = [each for each in PUBLISHED if each.agent == name]
    grids = sample_grids(count, "sun" if pairings[0].sampler == "sun" else BENCHMARK)
    all_totals = {pairing: Totals(agent, make_player(pairing.against)) for pairing in pairings}
    Analyst(GAME, grids, games=0).fill_in(list(all_totals.values()))
    return {pairing: totals.by_grid[:, : len(RATES)] for pairing, totals in all_totals.items()}


def _compare(pairing: Published, played: Summary, exact: Floats) -> dict[str, Any]:
    row: dict[str, Any] = {"agent": pairing.agent, "against": pairing.against}
    row |= {"sampler": pairing.sampler, "published": {}, "played": {}, "exact": {}, "disagrees": []}
    for column, name in enumerate(RATES):
        claimed = pairing.percents[column] / 100
        ours = float(exact[:, column].mean())
        error = math.sqrt(claimed * (1 - claimed) / pairing.games)
        row["published"][name] = {"rate": claimed, "margin": 1.96 * error}
        row["played"][name] = {"rate": played.rates[name], "margin": played.share(name).margin()}
        row["exact"][name] = {"rate": ours, "margin": margin(exact[:, column])}
        our_error = row["exact"][name]["margin"] / 1.96
        if abs(claimed - ours) > STANDARD_ERRORS * math.hypot(error, our_error):
            row["disagrees"].append(name)
    return row


def _starred(text: str, disagrees: bool) -> str:
    return f"* {text}" if disagrees else text


def _print(rows: list[dict[str, Any]], flags: Flags) -> None:
    table = []
    for row in rows:
        for source in ("published", "played", "exact"):
            marked = row["disagrees"] if source == "published" else ()
            cells = (
                _starred(f"{100 * found['rate']:.1f} ± {100 * found['margin']:.1f}", name in marked)
                for name, found in row[source].items()
            )
            title = f"{row['agent']} v {row['against']}" if source == "published" else ""
            table.append([title, source, *cells])
    print_table(["pairing", "", *(f"{name} %" for name in RATES)], table, left=2)
    print(f"\nPlayed: {flags.games:,} games, engine={flags.engine}.", end=" ")
    print(f"Exact: {flags.grids:,} grids, engine=compiled. Intervals are 95%.")
    print(f"* More than {STANDARD_ERRORS} standard errors from the exact rate.")


def _plot(rows: list[dict[str, Any]], path: Path) -> None:
    title = "Win rates with 95% intervals (* a published figure disagrees)"
    axes = new_axes(title, "games won, %", "", height=5.5)
    places = np.arange(len(rows))
    for shift, source, marker in (
        (-0.22, "published", "s"),
        (0, "played", "o"),
        (0.22, "exact", "D"),
    ):
        rates = [100 * row[source]["win"]["rate"] for row in rows]
        margins = [100 * row[source]["win"]["margin"] for row in rows]
        axes.errorbar(rates, places + shift, xerr=margins, fmt=marker, markersize=4, label=source)
    labels = [_starred(f"{r['agent']} v {r['against']}", bool(r["disagrees"])) for r in rows]
    axes.set_yticks(places, labels)
    axes.invert_yaxis()
    axes.legend(frameon=False, loc="upper left")
    save_plot(axes, path)


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "paper", __doc__))
    if flags.resume:
        raise PttError("`ptt paper` has nothing to resume; use --force to run it again")
    with claim_folder(flags, Job("paper", FILES)) as folder:
        names = dict.fromkeys(pairing.agent for pairing in PUBLISHED)
        found = {}
        measure = functools.partial(_exact_rates, flags.grids)
        working = run_tasks(measure, names, flags.workers or cores())
        with progress("measuring", len(PUBLISHED), not flags.quiet) as report, working as results:
            for rates in filter(None, results):
                for pairing, exact in rates.items():
                    played = play(pairing, flags.games, flags.seed, flags.engine)
                    found[pairing] = _compare(pairing, played, exact)
                    report(len(found), "pairings")
        rows = [found[pairing] for pairing in PUBLISHED]
        write_record(folder / FILES[0], "paper", {"config": flags.stored(), "pairings": rows})
        with side_file(folder / FILES[1]) as picture:
            _plot(rows, picture)
    if flags.json:
        print(json.dumps({"engine": flags.engine, "pairings": rows}, indent=2))
    else:
        _print(rows, flags)
    note(f"The plot is {folder / FILES[1]}")


if __name__ == "__main__":
    from evaluate import paper  # workers need this module under its real name

    paper.main()
