"""One kind of score for each pairing and agent, and the ratings that rest on it."""

import math
from collections.abc import Mapping

import numpy as np

from evaluate.arena.summary import ONE_GAME, Summary, as_score
from evaluate.tournament.ratings import fit_ratings
from ptt_support.arrays import Floats
from ptt_support.intervals import RunningMean, critical_value

Pair = tuple[int, int]  # two agents by their numbers, the lower first
_CLEAR_MARGINS = 1.5  # three standard errors, so that this second test adds few false alarms


def _with_margin(score: RunningMean) -> tuple[float, float]:
    return as_score(score.mean), score.margin()


class Tally:
    """It goes a block at a time, so that memory does not grow with the games."""

    def __init__(self, summaries: Mapping[Pair, Summary], luck_free: bool) -> None:
        self._summaries = summaries
        self._luck_free = luck_free
        self._pairings = {pair: summary.score(luck_free) for pair, summary in summaries.items()}
        self._grids = next(iter(self._pairings.values())).count
        opponents = np.bincount(np.ravel(list(summaries)))  # how many each agent has
        size = len(opponents)
        self._agents = [RunningMean(ONE_GAME) for _ in range(size)]
        products = np.zeros((size, size))
        sums = np.zeros(size)
        for block in zip(*(summary.duels for summary in summaries.values()), strict=True):
            totals = np.zeros((size, len(block[0].outcomes)))
            for (a, b), duel in zip(summaries, block, strict=True):
                scores = duel.scores(luck_free)
                totals[a] += scores
                totals[b] += 1 - scores
            for agent, total, count in zip(self._agents, totals, opponents, strict=True):
                agent.add(total / count)
            products += totals @ totals.T
            sums += totals.sum(axis=1)
        centred = products - np.outer(sums, sums) / self._grids
        self._covariance = centred * self._grids / (self._grids - 1)  # of the agents' sums

    def of_pairing(self, a: int, b: int) -> tuple[float, float]:
        """The score of `a`, and its margin."""
        return _with_margin(self._pairings[a, b])

    def clearly_beats(self, a: int, b: int) -> bool:
        """Whether the games between the two leave no doubt that `a` scores more than half."""
        pair = min(a, b), max(a, b)
        if pair not in self._pairings:
            return False
        score, margin = self.of_pairing(*pair)
        lead = score - 0.5 if a < b else 0.5 - score
        return lead > _CLEAR_MARGINS * margin

    def of_agent(self, agent: int) -> tuple[float, float]:
        return _with_margin(self._agents[agent])

    def ratings(self, sound: list[int]) -> tuple[Floats, Floats]:
        """Ratings and their covariance. The `sound` agents are rated as if no others had played.

        The rating of one that hardly ever scores is very uncertain, and would blur the whole scale.
        """
        ratings, spread = self._fit()
        pairs = [pair for pair in self._summaries if {*pair} <= {*sound}]
        if pairs and len(pairs) < len(self._summaries):
            among = {(sound.index(a), sound.index(b)): self._summaries[a, b] for a, b in pairs}
            own, own_spread = Tally(among, self._luck_free)._fit()
            ratings += own.mean() - ratings[sound].mean()
            shift = np.eye(len(ratings))  # from the mean of all to the mean of the sound
            shift[:, sound] -= 1 / len(sound)
            spread = shift @ spread @ shift.T
            ratings[sound] = own
            spread[np.ix_(sound, sound)] = own_spread
        return ratings, spread

    def _fit(self) -> tuple[Floats, Floats]:
        """Points are twice the sums of scores: two games a grid."""
        points, games, unseen_variance = np.zeros((3, *self._covariance.shape))
        for (a, b), mean in self._pairings.items():
            games[a, b] = games[b, a] = 2 * self._grids
            points[a, b] = as_score(mean.mean) * games[a, b]
            points[b, a] = games[a, b] - points[a, b]
            unseen_variance[a, b] = unseen_variance[b, a] = 4 * mean.imagined_variance
        return fit_ratings(points, games, 4 * self._covariance, unseen_variance)

    def margin(self, variance: float) -> float:
        return critical_value(self._grids) * math.sqrt(max(variance, 0))
