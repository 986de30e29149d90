"""The entries that compete with each other, and their figures as rows for a spreadsheet."""

import collections
import contextlib
import json
import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evaluate.scoreboard.entries import Entry, Listed
from evaluate.scoreboard.figures import Figure, Place, on_shifts, places, regrets
from evaluate.scoreboard.ranks import obstacle
from ptt_env.bench.tracks import TRACKS
from ptt_env.games import Game, get_game
from ptt_support.errors import PttError

_AMOUNTS = ("samples", "seconds", "cpu_seconds", "seconds_a_move")


class Standing(NamedTuple):
    listed: Listed
    places: dict[int, Place]  # at each budget at which it is ranked

    @property
    def entry(self) -> Entry:
        return self.listed.entry


class Group(NamedTuple):
    """The entries of one game and track, in the order of their ranks at the largest budgets."""

    game: str
    track: str
    budgets: list[int]
    standings: list[Standing]

    @classmethod
    def of(cls, listed: Sequence[Listed]) -> "Group":
        listed = sorted(listed, key=lambda each: each.entry.learner)
        entries = [each.entry for each in listed]
        budgets = sorted({budget for entry in entries for budget in entry.budgets()})
        standings = [Standing(each, {}) for each in listed]
        for budget in budgets:
            for standing, place in zip(standings, places(entries, budget), strict=True):
                if place:
                    standing.places[budget] = place

        def order(standing: Standing) -> list[float]:
            found = standing.places
            return [found[each].rank if each in found else math.inf for each in reversed(budgets)]

        return cls(entries[0].measured_on, entries[0].track, budgets, sorted(standings, key=order))

    @property
    def title(self) -> str:
        return f"{self.game}, {self.track}"

    @property
    def entries(self) -> list[Entry]:
        return [standing.entry for standing in self.standings]

    @property
    def known_game(self) -> Game | None:
        """None for a game from a package that is not installed here."""
        with contextlib.suppress(PttError):
            return get_game(self.entries[0].game)
        return None

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each entry and budget."""
        for standing in self.standings:
            entry = standing.entry
            for budget in entry.budgets():
                runs = entry.at(budget)
                by_seed = regrets(entry, budget)
                regret = Figure.of(by_seed)
                shifts = on_shifts(entry, budget)
                place = standing.places.get(budget)
                found = obstacle(entry, budget)
                yield {
                    **self._names(entry),
                    "rank": place.rank if place else None,
                    "budget": budget,
                    "seeds": len(runs),
                    "regret": regret.mean,
                    "regret_low": float(by_seed.min()),
                    "regret_high": float(by_seed.max()),
                    "estimated": any(run.estimated for run in runs),
                    **{key: statistics.fmean(run[key] for run in runs) for key in _AMOUNTS},
                    **{key: entry.versions[key] for key in ("protocol", "test_sets")},
                    "failures": sum(each.budget == budget for each in entry.failures),
                    "uses": " ".join(entry.uses),
                    "margin": regret.margin,
                    "tied_with_next": bool(place and place.close_to),
                    "why_unranked": found.reason if found else None,
                    **{f"regret_{name}": each.mean for name, each in shifts.items()},
                    **{f"margin_{name}": each.margin for name, each in shifts.items()},
                }

    def run_rows(self) -> Iterator[dict[str, Any]]:
        """A row for each run. Failed runs have one too, lest an analysis see only the survivors."""
        for standing in self.standings:
            entry = standing.entry
            options = {f"option_{key}": _as_cell(each) for key, each in entry.options.items()}
            failures = [failure for failure in entry.failures if not failure.control]
            for run in (*entry.runs, *failures):
                yield {
                    **self._names(entry),
                    **{key: run.get(key) for key in ("budget", "seed", "regret", "estimated")},
                    **{key: run.get(key) for key in ("illegal", *_AMOUNTS)},
                    "ranked": run["budget"] in standing.places,
                    "failure": run.get("reason"),
                    **{f"regret_{name}": each for name, each in (run.get("shifts") or {}).items()},
                    **options,
                }

    def _names(self, entry: Entry) -> dict[str, str]:
        return {"game": self.game, "track": self.track, "learner": entry.learner}


def _as_cell(option: Any) -> Any:
    return json.dumps(option) if isinstance(option, list | dict) else option


def groups_of(listed: Sequence[Listed]) -> list[Group]:
    """Games in the order of their names, which is that of the ladder, with hidden odds last."""
    by_kind = collections.defaultdict(list)
    for each in listed:
        by_kind[each.entry.measured_on, TRACKS.index(each.entry.track)].append(each)
    groups = [Group.of(by_kind[kind]) for kind in sorted(by_kind)]
    return sorted(groups, key=lambda group: bool(group.known_game and group.known_game.hides_odds))
