"""Entries as tables and notes of text, which every form of the scoreboard shows."""

import collections
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evaluate.scoreboard.entries import Entry
from evaluate.scoreboard.figures import Figure, on_shifts, regrets
from evaluate.scoreboard.groups import Group
from evaluate.scoreboard.mending import mending_command
from evaluate.scoreboard.ranks import is_current, obstacle
from ptt_env.bench.tracks import SEEDS
from ptt_support.commands import printable
from ptt_support.tables import Bold, markdown_table, markdown_text
from ptt_support.terminal import duration, with_margin

MARKS = {
    "≈": "neighbours in rank that Welch's test cannot tell apart",
    "*": "an estimate from games, where the others are exact on each grid",
    "†": f"fewer than {len(SEEDS)} seeds",
    "‡": "another version of the protocol or of the test sets",
}
RANKING = (
    "Rank and regret at each budget, as the mean over seeds with its 95% interval. "
    "Neighbours in rank differ by Welch's test at the 5% level, unless they are marked."
)
COSTS = (
    "At each learner's largest budget: the samples and the CPU time of one run's training, and "
    "the agent's time for a move."
)
SHIFTS = "Regret on shifted odds, as the mean over seeds with its 95% interval."

Table = list[list[str]]  # the headers, and then the rows


class Note(NamedTuple):
    text: str
    advice: str = ""
    command: str = ""  # which the advice leads up to

    def __str__(self) -> str:
        return f"{self.text} {self.advice}:  {self.command}" if self.command else self.text

    def in_markdown(self) -> str:
        if not self.command:
            return markdown_text(self.text)
        fence = max(re.findall("`*", self.command)) + "`"
        return f"{markdown_text(f'{self.text} {self.advice}')}: {fence} {self.command} {fence}"


def short(budget: int) -> str:
    """1e5 for 100,000."""
    digits = str(budget).rstrip("0")
    zeros = len(str(budget)) - len(digits)
    return f"{digits}e{zeros}" if len(digits) == 1 and zeros > 2 else f"{budget:,}"


def _text(entry: Entry, budget: int, figure: Figure | None) -> str:
    if figure is None:
        return ""
    mean, space, interval = with_margin(figure.mean, figure.margin).partition(" ")
    if any(run.estimated for run in entry.at(budget)):
        mean += "*"
    if figure.seeds < len(SEEDS):
        mean += "†"
    return mean + space + interval


def _regret(entry: Entry, budget: int) -> str:
    return _text(entry, budget, Figure.of(regrets(entry, budget))) if entry.at(budget) else ""


def _shifts(entry: Entry, budget: int, names: Sequence[str]) -> list[str]:
    found = on_shifts(entry, budget)
    return [_text(entry, budget, found.get(name)) for name in names]


def _shifted_sets(entries: Iterable[Entry]) -> list[str]:
    runs = (run for entry in entries for run in entry.runs)
    return list(dict.fromkeys(name for run in runs for name in run.shifts or ()))


def _costs(entry: Entry, budget: int) -> list[str]:
    """The samples that a run really took, its CPU time, and the agent's time for a move."""
    samples, training, move = (
        statistics.fmean(run[key] for run in entry.at(budget))
        for key in ("samples", "cpu_seconds", "seconds_a_move")
    )
    return [f"{samples:,.0f}", duration(training), duration(move)]


def _name(entry: Entry) -> str:
    return entry.learner if is_current(entry) else f"{entry.learner}‡"


def entry_notes(entry: Entry, folder: Path) -> Iterator[Note]:
    """Why it has no rank where it has none, and what else its reader must know."""
    budgets = sorted({*entry.config["budgets"]})
    by_obstacle = collections.defaultdict(list)
    for budget in budgets:
        by_obstacle[obstacle(entry, budget)].append(budget)
    for found, own in by_obstacle.items():
        if found:
            where = "" if own == budgets else f" at {', '.join(map(short, own))}"
            command = printable(mending_command(entry, folder, found))
            yield Note(
                f"{entry.learner} is not ranked{where}: {found.reason}.", found.advice, command
            )
    share = max((run.illegal for run in entry.runs), default=0)
    if share:
        yield Note(f"{entry.learner} loses up to {share:.2%} of its games by an illegal move.")


def remarks(entry: Entry, folder: Path) -> list[str]:
    return [str(note) for note in entry_notes(entry, folder)]


def legend(tables: Iterable[Table]) -> list[str]:
    text = "".join(cell for table in tables for row in table for cell in row)
    return [f"{mark} marks {meaning}." for mark, meaning in MARKS.items() if mark in text]


def entry_table(entry: Entry) -> Table:
    """One entry, with a row for each budget."""
    shifted = _shifted_sets([entry])
    rows = [["budget", "regret (95% over seeds)", "samples", "CPU time a run", *shifted]]
    for budget in entry.budgets():
        samples, training, _ = _costs(entry, budget)
        shifts = _shifts(entry, budget, shifted)
        rows.append([short(budget), _regret(entry, budget), samples, training, *shifts])
    return rows


def entry_in_markdown(entry: Entry, folder: Path) -> str:
    title = markdown_text(f"{entry.learner} on {entry.measured_on}, {entry.track}")
    table = entry_table(entry)
    notes = [*map(Note, legend([table])), *entry_notes(entry, folder)]
    return "\n\n".join([title, markdown_table(table, left=1), *map(Note.in_markdown, notes)])


def _ranking(group: Group) -> Table:
    """Two columns for each budget. The best figure that has a rank is bold."""
    table = [["learner", *(text for budget in group.budgets for text in ("rank", short(budget)))]]
    for standing in group.standings:
        row = [_name(standing.entry)]
        for budget in group.budgets:
            place = standing.places.get(budget)
            regret = _regret(standing.entry, budget)
            if place:
                row += [str(place), Bold(regret) if place.rank == 1 else regret]
            else:
                row += ["–" if regret else "", regret]
        table.append(row)
    return table


def group_tables(group: Group) -> dict[str, Table]:
    """By their captions, the ranking first."""
    shifted = _shifted_sets(group.entries)
    costs = [["learner", "budget", "samples", "training", "a move"]]
    shifts = [["learner", "budget", *shifted]]
    for entry in group.entries:
        most = entry.budgets()[-1]
        costs.append([_name(entry), short(most), *_costs(entry, most)])
        measured = [run.budget for run in entry.runs if run.shifts]
        if measured:
            budget = max(measured)
            shifts.append([_name(entry), short(budget), *_shifts(entry, budget, shifted)])
    tables = {RANKING: _ranking(group), SHIFTS: shifts, COSTS: costs}
    return {caption: table for caption, table in tables.items() if len(table) > 1}


def group_notes(group: Group) -> list[Note]:
    notes = [*map(Note, legend(group_tables(group).values()))]
    for standing in group.standings:
        notes += entry_notes(*standing.listed)
    return notes
