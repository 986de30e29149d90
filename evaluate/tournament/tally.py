"""Scores summed over grids, a block at a time so that memory does not grow with the games."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from evaluate.duels import ONE_GAME
from evaluate.tournament.plan import Plan
from evaluate.tournament.ratings import TIE_VARIANCE, fit_ratings
from evaluate.tournament.results import PLAIN
from evaluate.tournament.store import Entry
from ptt_support.arrays import Floats
from ptt_support.intervals import RunningMean, critical_value

ScoresOf = Callable[[Entry], Floats]  # the first agent's score on each grid of a duel
_CLEAR_MARGINS = 1.5  # three standard errors, so that this second test adds few false alarms


def counted_scores(entry: Entry) -> Floats:
    first, second = entry.arrays["outcomes"].T
    return (first + second) / 4  # type: ignore[no-any-return]


def luck_free_scores(entry: Entry) -> Floats:
    return entry.arrays["luck_free"]


def as_score(mean: float) -> float:
    """In a few games the moves can give away more than there was to lose."""
    return min(max(mean, 0.0), 1.0)


class Tally:
    """One kind of score, for each pairing and agent. Agents go by their place in the plan."""

    def __init__(self, plan: Plan, entries: Mapping[str, Entry], scores_of: ScoresOf) -> None:
        size, index = len(plan.entrants), {e.label: n for n, e in enumerate(plan.entrants)}
        pairs = [(index[pairing.a.label], index[pairing.b.label]) for pairing in plan.ranked]
        self._grids, self._is_plain = plan.config.games // 2, plan.scoring == PLAIN
        self._opponents = np.bincount(np.ravel(pairs), minlength=size)
        self._pairings = {pair: RunningMean(ONE_GAME) for pair in pairs}
        self._agents = [RunningMean(ONE_GAME) for _ in range(size)]
        products, sums = np.zeros((size, size)), np.zeros(size)
        for block in plan.blocks:
            totals = np.zeros((size, len(block)))
            for (a, b), pairing in zip(pairs, plan.ranked, strict=True):
                scores = scores_of(entries[pairing.key(block)])
                self._pairings[a, b].add(scores)
                totals[a] += scores
                totals[b] += 1 - scores
            for agent, total, count in zip(self._agents, totals, self._opponents, strict=True):
                agent.add(total / count)
            products += totals @ totals.T
            sums += totals.sum(axis=1)
        centred = products - np.outer(sums, sums) / self._grids
        self._covariance = centred * self._grids / (self._grids - 1)  # of the agents' sums

    def of_pairing(self, a: int, b: int) -> tuple[float, float]:
        """The score of `a`, and its margin."""
        return self._figure(self._pairings[a, b], 1)

    def clearly_beats(self, a: int, b: int) -> bool:
        """Whether the games between the two leave no doubt that `a` scores more than half."""
        pair = min(a, b), max(a, b)
        if pair not in self._pairings:
            return False
        score, margin = self.of_pairing(*pair)
        return (score - 0.5 if a < b else 0.5 - score) > _CLEAR_MARGINS * margin

    def of_agent(self, agent: int) -> tuple[float, float]:
        return self._figure(self._agents[agent], int(self._opponents[agent]))

    def _figure(self, mean: RunningMean, opponents: int) -> tuple[float, float]:
        one_tie = TIE_VARIANCE / (2 * opponents) ** 2
        return as_score(mean.mean), mean.margin(one_tie if self._is_plain else None)

    def ratings(self) -> tuple[Floats, Floats]:
        """Ratings and their covariance. Points are twice the sums of scores: two games a grid."""
        points, games, doubt = np.zeros((3, *self._covariance.shape))
        for (a, b), mean in self._pairings.items():
            games[a, b] = games[b, a] = 2 * self._grids
            points[a, b] = as_score(mean.mean) * games[a, b]
            points[b, a] = games[a, b] - points[a, b]
            doubt[a, b] = doubt[b, a] = 0 if self._is_plain else 4 * mean.imagined_variance
        return fit_ratings(points, games, 4 * self._covariance, doubt)

    def margin(self, variance: float) -> float:
        return critical_value(self._grids) * math.sqrt(max(variance, 0))
