"""Entries as ranked rows of text, which every form of the scoreboard shows."""

import collections
import contextlib
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from evaluate.scoreboard.entries import Entry
from ptt_env.bench.tracks import PROTOCOL_VERSION, SOLVER_ASSISTED, TRACKS
from ptt_env.games import Game, get_game
from ptt_env.grids.source import TEST_SET_VERSION
from ptt_support.errors import PttError
from ptt_support.tables import markdown_table, markdown_text
from ptt_support.terminal import duration

LEAST_SEEDS = 3
MARKS = {
    "*": "an estimate from games, where the others are exact on each grid",
    "†": f"fewer than {LEAST_SEEDS} seeds",
    "‡": "another version of the protocol or of the test sets",
}

_MEANS = ("samples", "seconds", "cpu_seconds", "seconds_a_move")

Table = list[list[str]]  # the headers, and then the rows


def short(budget: int) -> str:
    """1e5 for 100,000."""
    digits = str(budget).rstrip("0")
    zeros = len(str(budget)) - len(digits)
    return f"{digits}e{zeros}" if len(digits) == 1 and zeros > 2 else f"{budget:,}"


def _regret(entry: Entry, budget: int) -> str:
    runs = entry.at(budget)
    if not runs:
        return ""
    text = f"{entry.mean_regret(budget):.4f}"
    if any(run.estimated for run in runs):
        text += "*"
    if len(runs) < LEAST_SEEDS:
        text += "†"
    if len(runs) > 1:
        regrets = [run.regret for run in runs]
        text += f" ({min(regrets):.4f}–{max(regrets):.4f})"
    return text


def _mean(entry: Entry, budget: int, key: str) -> float:
    return statistics.fmean(run[key] for run in entry.at(budget))


def _shifts(entry: Entry, budget: int) -> dict[str, float]:
    found = [run.shifts for run in entry.at(budget) if run.shifts]
    if not found:
        return {}
    return {name: statistics.fmean(each[name] for each in found) for name in found[0]}


def _name(entry: Entry) -> str:
    versions = entry.versions["protocol"], entry.versions["test_sets"]
    is_current = versions == (PROTOCOL_VERSION, TEST_SET_VERSION)
    return entry.learner if is_current else f"{entry.learner}‡"


def breaks_its_track(entry: Entry) -> bool:
    return bool(entry.uses) and entry.track != SOLVER_ASSISTED


def remarks(entry: Entry) -> Iterator[str]:
    if breaks_its_track(entry):
        yield f"{entry.learner} loads ptt's {' and '.join(entry.uses)}, so it is not ranked."
    share = max((run.illegal for run in entry.runs), default=0)
    if share:
        yield f"{entry.learner} loses up to {share:.2%} of its games by an illegal move."
    if entry.failures:
        yield f"{len(entry.failures)} of the runs of {entry.learner} failed, and are left out."


def legend(tables: Iterable[Table]) -> list[str]:
    text = "".join(cell for table in tables for row in table for cell in row)
    return [f"{mark} marks {meaning}." for mark, meaning in MARKS.items() if mark in text]


def entry_table(entry: Entry) -> Table:
    """One entry, with a row for each budget."""
    shifted = list(dict.fromkeys(name for run in entry.runs for name in run.shifts or ()))
    rows = [["samples", "regret (range over seeds)", "CPU time a run", *shifted]]
    for budget in entry.budgets():
        shifts = _shifts(entry, budget)
        seconds = _mean(entry, budget, "cpu_seconds")
        cells = (f"{shifts[name]:.4f}" if shifts else "" for name in shifted)
        rows.append([short(budget), _regret(entry, budget), duration(seconds), *cells])
    return rows


def entry_in_markdown(entry: Entry) -> str:
    title = f"{entry.learner} on {entry.measured_on}, {entry.track}"
    table = entry_table(entry)
    words = " ".join([*legend([table]), *remarks(entry)])
    return f"{markdown_text(title)}\n\n{markdown_table(table, left=1)}\n\n{markdown_text(words)}"


class Group(NamedTuple):
    """The entries of one game and track, best first."""

    game: str
    track: str
    entries: list[Entry]
    ranks: list[int | None]
    ranked_at: int

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Group":
        """They are ranked at the largest budget that most of them have, or else the commonest."""
        counts = collections.Counter(budget for entry in entries for budget in entry.budgets())
        majority = len(entries) // 2 + 1
        budget = max(counts, key=lambda each: (min(counts[each], majority), each))
        fair = [entry for entry in entries if entry.at(budget) and not breaks_its_track(entry)]
        fair.sort(key=lambda entry: (entry.mean_regret(budget), entry.learner))
        rest = [entry for entry in entries if not any(entry is each for each in fair)]
        ranks = [*range(1, len(fair) + 1), *(None for _ in rest)]
        return cls(entries[0].measured_on, entries[0].track, fair + rest, ranks, budget)

    @property
    def title(self) -> str:
        return f"{self.game}, {self.track}"

    @property
    def known_game(self) -> Game | None:
        """None for a game from a package that is not installed here."""
        with contextlib.suppress(PttError):
            return get_game(self.entries[0].game)
        return None

    @property
    def budgets(self) -> list[int]:
        return sorted({budget for entry in self.entries for budget in entry.budgets()})

    def tables(self) -> dict[str, Table]:
        """The ranking, and the table of times and shifted odds, by their captions."""
        ranking = [["#", "learner", *map(short, self.budgets)]]
        shifted: dict[str, float] = {}  # its keys are the shifted sets that any entry has
        for rank, entry in zip(self.ranks, self.entries, strict=True):
            cells = (_regret(entry, budget) for budget in self.budgets)
            ranking.append([str(rank or "–"), _name(entry), *cells])
            shifted |= _shifts(entry, entry.budgets()[-1])
        further = [["learner", "samples", "training", "a move", *shifted]]
        for entry in self.entries:
            most = entry.budgets()[-1]
            shifts = _shifts(entry, most)
            times = (duration(_mean(entry, most, key)) for key in ("cpu_seconds", "seconds_a_move"))
            cells = (f"{shifts[name]:.4f}" if name in shifts else "" for name in shifted)
            further.append([_name(entry), short(most), *times, *cells])
        at = short(self.ranked_at)
        on_shifts = ", and its mean regret on shifted odds" if shifted else ""
        return {
            f"Regret by samples, as the mean and range over seeds, ranked at {at}.": ranking,
            "At each learner's largest budget: the CPU time of one run's training, the agent's "
            f"time for a move{on_shifts}.": further,
        }

    def notes(self) -> list[str]:
        found = (remark for entry in self.entries for remark in remarks(entry))
        lacking = (
            f"{entry.learner} has no run at {short(self.ranked_at)}, so it is not ranked."
            for entry in self.entries
            if not entry.at(self.ranked_at)
        )
        return [*legend(self.tables().values()), *found, *lacking]

    def rows(self) -> Iterator[dict[str, Any]]:
        """For a spreadsheet, with a row for each entry and budget."""
        for rank, entry in zip(self.ranks, self.entries, strict=True):
            for budget in entry.budgets():
                runs = entry.at(budget)
                regrets = [run.regret for run in runs]
                yield {
                    "game": self.game,
                    "track": self.track,
                    "learner": entry.learner,
                    "rank": rank,
                    "budget": budget,
                    "seeds": len(runs),
                    "regret": entry.mean_regret(budget),
                    "regret_low": min(regrets),
                    "regret_high": max(regrets),
                    "estimated": any(run.estimated for run in runs),
                    **{key: _mean(entry, budget, key) for key in _MEANS},
                    **{key: entry.versions[key] for key in ("protocol", "test_sets")},
                    "failures": sum(failure.budget == budget for failure in entry.failures),
                    "uses": " ".join(entry.uses),
                    **{f"regret_{name}": each for name, each in _shifts(entry, budget).items()},
                }


def groups_of(entries: Sequence[Entry]) -> list[Group]:
    """Games in the order of their names, which is that of the ladder, and then tracks."""
    by_kind = collections.defaultdict(list)
    for entry in entries:
        by_kind[entry.measured_on, TRACKS.index(entry.track)].append(entry)
    return [Group.of(by_kind[kind]) for kind in sorted(by_kind)]
