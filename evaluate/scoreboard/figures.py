"""Means over seeds, and the ranks that they give."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from evaluate.scoreboard.entries import Entry
from evaluate.scoreboard.ranks import obstacle
from ptt_support.arrays import Floats
from ptt_support.intervals import differ, margin

_ROUNDING = 1e-12


class Figure(NamedTuple):
    """A mean over seeds, with half of Student's 95% interval."""

    mean: float
    margin: float | None  # None for one seed
    seeds: int

    @classmethod
    def of(cls, by_seed: Iterable[float]) -> "Figure":
        values = np.fromiter(by_seed, float)
        return cls(float(values.mean()), margin(values), len(values))


class Place(NamedTuple):
    rank: int
    close_to: int | None  # the rank of the next entry, if Welch's test cannot tell the two apart

    def __str__(self) -> str:
        if self.close_to in (None, self.rank):
            return str(self.rank)
        return f"{self.rank} ≈ {self.close_to}"


def regrets(entry: Entry, budget: int) -> Floats:
    return np.array([run.regret for run in entry.at(budget)], float)


def on_shifts(entry: Entry, budget: int) -> dict[str, Figure]:
    """By the name of the shifted set."""
    found = [run.shifts for run in entry.at(budget) if run.shifts]
    names = dict.fromkeys(itertools.chain(*found))
    return {name: Figure.of(each[name] for each in found if name in each) for name in names}


def places(entries: Sequence[Entry], budget: int) -> list[Place | None]:
    """Each entry's place at this budget, or None if it has no rank there."""
    by_seed = {
        number: regrets(entry, budget)
        for number, entry in enumerate(entries)
        if entry.at(budget) and not obstacle(entry, budget)
    }
    means = {number: each.mean() for number, each in by_seed.items()}
    ranks = {n: 1 + sum(bool(m < means[n] - _ROUNDING) for m in means.values()) for n in means}
    found = {number: Place(rank, None) for number, rank in ranks.items()}
    for above, below in itertools.pairwise(sorted(ranks, key=ranks.__getitem__)):
        if not differ(by_seed[above], by_seed[below]):
            found[above] = Place(ranks[above], ranks[below])
    return [found.get(number) for number in range(len(entries))]
