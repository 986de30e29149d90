"""What `report.json` holds, and how it is measured."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from evaluate.analysis.analysing import warn_of_illegal_moves
from evaluate.analysis.analyst import Analyst
from evaluate.analysis.curves import CURVE_FILES, SAMPLES, Curve, read_curve
from evaluate.analysis.figures import Analysis, basis
from evaluate.arena.summary import MOST_REGRET
from ptt_env.agent.base import Agent
from ptt_env.games import Game, get_game
from ptt_env.grids.source import TEST_SET_VERSION
from ptt_env.loading.run_files import ENTRY_FILE, KEPT_AGENT, WEIGHTS_FILE, name_of_run
from ptt_env.render.scene import whole_percent
from ptt_support.arrays import Floats
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.records import Record
from ptt_support.storage import read_record, reading
from ptt_support.terminal import progress, with_margin

BLUNDERS = WORST_GRIDS = 4
LEAST_SHOWN = 0.00005  # a smaller regret shows as 0.0000


class Regret(Record):
    regret: float
    margin: float | None
    estimated: bool
    # Only if it has illegal moves: the share of games and the regret lost by them, and one's cause.
    illegal: float | None = None
    illegal_regret: float | None = None
    illegal_reason: str | None = None


class WorstGrid(Record):
    number: int  # from 1, as `--pick` counts
    regret: float
    grid: list[list[float]]


class Details(Record):
    """A closer look at one agent on one test set."""

    by_grid: list[float]
    worst_grids: list[WorstGrid]
    regret_by_marks: list[float]
    blunders: list[dict[str, Any]]
    curve: Curve | None = None  # given with the first test set only


class Test(Record):
    name: str
    grids: int
    digest: str
    regrets: dict[str, Regret]  # by agent
    details: dict[str, Details] | None = None  # the first test set's are the card's own


class Card(Record):
    game: str
    versions: dict[str, Any]
    agents: list[str]
    references: list[str]
    about: dict[str, str] | None = None  # what each reference is
    tests: list[Test]
    details: dict[str, Details]  # on the first test set, by agent, less the references


def new_card(
    game: Game, agents: Sequence[Agent], references: Sequence[Agent], about: dict[str, str]
) -> Card:
    versions = {
        "ptt": metadata.version("ptt"),
        "test_sets": TEST_SET_VERSION,
        "references": {str(agent): agent.version for agent in references},
    }
    return Card(
        game=game.name,
        versions=versions,
        agents=[str(agent) for agent in agents],
        references=[str(agent) for agent in references],
        about=about,
        tests=[],
        details={},
    )


def fill_in(
    card: Card,
    game: Game,
    tests: dict[str, Floats],
    players: Sequence[Agent],
    shown: bool,
    scheduler: str | None = None,
    workers: int | None = None,
) -> Iterator[None]:
    """Measure each test that the card lacks, and pause after each so that it can be saved."""
    order = list(tests)
    done = {test["name"] for test in card.tests}
    tasks = [(name, tests[name], name == order[0]) for name in order if name not in done]
    shown_here = shown and not scheduler
    measure = functools.partial(_measure, game, players, card.agents, shown_here, workers)
    working = run_tasks(measure, tasks, 1, scheduler)
    with progress("test sets", len(tests), shown and bool(scheduler)) as report, working as results:
        for test, details in filter(None, results):
            card.tests.append(test)
            card.tests.sort(key=lambda each: order.index(each["name"]))
            card.details.update(details)
            report(len(card.tests), "")
            yield


def _measure(
    game: Game,
    players: Sequence[Agent],
    detailed: list[str],  # the agents to look at closely
    shown: bool,
    workers: int | None,
    task: tuple[str, Floats, bool],
) -> tuple[Test, dict[str, Details]]:
    name, grids, is_first = task
    analyst = Analyst(game, grids, exploitability=False, workers=workers)
    others = len(players) - len(detailed)
    found = analyst.analyse(players, blunders=BLUNDERS, shown=shown, title=name, references=others)
    regrets = {
        each.agent: Regret(
            regret=each.regret, margin=each.margins["regret"], estimated=each.estimated
        )
        for each in found
    }
    for each in found:
        if each.illegal:
            regrets[each.agent].illegal = each.illegal
            regrets[each.agent].illegal_regret = each.illegal_regret
            regrets[each.agent].illegal_reason = printable(each.illegal_reason)
        if each.illegal and is_first:  # once is enough
            warn_of_illegal_moves(each.agent, each.illegal, each.illegal_reason)
    details = {each.agent: _details(each, grids) for each in found if each.agent in detailed}
    test = Test(name=name, grids=len(grids), digest=found[0].grids_digest, regrets=regrets)
    if not is_first:
        test.details = details
        return test, {}
    for agent in players:
        if str(agent) in details:
            details[str(agent)].curve = _curve_beside(agent.files)
    return test, details


def _details(analysis: Analysis, grids: Floats) -> Details:
    by_grid = analysis.by_grid["regret"]
    ranked = np.argsort(-by_grid, kind="stable")
    worst = ranked[by_grid[ranked] >= LEAST_SHOWN][:WORST_GRIDS].tolist()
    capped = np.minimum(by_grid, MOST_REGRET)  # which an estimate from a few games can pass
    return Details(
        by_grid=by_grid.tolist(),
        worst_grids=[
            WorstGrid(number=n + 1, regret=float(capped[n]), grid=grids[n].tolist()) for n in worst
        ],
        regret_by_marks=list(analysis.regret_by_marks),
        blunders=[dataclasses.asdict(blunder) for blunder in analysis.blunders],
    )


def _curve_beside(files: Sequence[Path]) -> Curve | None:
    for home in (file.parent for file in files if file.name == KEPT_AGENT):
        entry = home.parent.parent / ENTRY_FILE
        with contextlib.suppress(PttError), reading(entry):  # the run may have been moved out
            for run in read_record(entry, "entry")["runs"]:
                if name_of_run(run["budget"], run["seed"]) == home.name and run.get("curve"):
                    keys = SAMPLES, "regret"
                    return [{key: float(point[key]) for key in keys} for point in run["curve"]]
    runs = (file.parent for file in files if file.name == WEIGHTS_FILE)
    return next((read_curve(run) for run in runs if (run / CURVE_FILES[0]).is_file()), None)


def regret_table(card: Card) -> list[list[str]]:
    """Headers, and then a row an agent with the references last."""

    def cell(found: Regret) -> str:
        return with_margin(found["regret"], found["margin"]) + ("*" if found["estimated"] else "")

    names = (*card.agents, *card.references)
    rows = ([name, *(cell(test["regrets"][name]) for test in card.tests)] for name in names)
    return [["agent", *(test["name"] for test in card.tests)], *rows]


def on_illegal_moves(card: Card) -> list[str]:
    """What to say first of each agent whose regret on some test set is mostly from them."""
    said = []
    for name in card.agents:
        for test in card.tests:
            found = test["regrets"][name]
            lost = found.get("illegal_regret") or 0
            if lost > found["regret"] / 2:
                share = whole_percent(min(lost / found["regret"], 1))
                said.append(
                    f"Illegal moves cause {share}% of the regret of {name} on {test['name']}, "
                    f"so put them right first. For example, {found['illegal_reason']}"
                )
                break
    return said


def caption(card: Card) -> str:
    """All that defines the table's figures."""
    text = f"Regret on {card.game}"
    if get_game(card.game).has_odds:
        fewest = min(test["grids"] for test in card.tests)
        means = basis(fewest).replace(f"{fewest:,} grids", "each set's grids")
        sets = ", ".join(f"{test['name']} {test['grids']:,}" for test in card.tests)
        text += f" ({means}). Grids: {sets}"
    versions = card.versions
    text += f". ptt {versions['ptt']}, test sets version {versions['test_sets']}"
    if versions["references"]:
        listed = (f"{name} {version}" for name, version in versions["references"].items())
        text += f", agent versions {', '.join(listed)}"
    text += "."
    if any(each["estimated"] for test in card.tests for each in test["regrets"].values()):
        text += " * marks a luck-free estimate."
    first = card.tests[0]
    for name, each in first["regrets"].items():
        if "illegal" in each:
            share = f"{each['illegal']:.2%}"
            text += f" {name} loses {share} of its games on {first['name']} by an illegal move."
    return text
