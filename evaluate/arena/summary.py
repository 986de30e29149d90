"""What the duels between two agents add up to."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evaluate.arena.blunder import worst_blunders
from evaluate.arena.duels import LOSS, TIE, WIN, Conduct, Duel
from ptt_env.agent.answers import KINDS
from ptt_env.games import Game
from ptt_support.arrays import Ints
from ptt_support.intervals import RunningMean

ONE_GAME = 0.5  # the most that one of its two games adds to a grid's score
MOST_REGRET = 0.5
RATES = {"win": WIN, "loss": LOSS, "tie": TIE}


def as_score(mean: float) -> float:
    """In a few games the moves can give away more than there was to lose."""
    return min(max(mean, 0.0), 1.0)


def rates_of(counts: Ints) -> dict[str, Any]:
    """The rates and the score, from the counts of games by outcome."""
    games = int(counts.sum())
    rates = {name: int(counts[outcome]) / games for name, outcome in RATES.items()}
    return {"games": games, "score": rates["win"] + rates["tie"] / 2} | rates


def conduct_over(conducts: Sequence[Conduct]) -> Conduct:
    return Conduct(
        moves=sum(conduct.moves for conduct in conducts),
        seconds=sum(conduct.seconds for conduct in conducts),
        faults={kind: sum(conduct.faults[kind] for conduct in conducts) for kind in KINDS},
        unplayed={kind: sum(conduct.unplayed[kind] for conduct in conducts) for kind in KINDS},
        blunders=[each for conduct in conducts for each in conduct.blunders],
        reasons=list(dict.fromkeys(reason for conduct in conducts for reason in conduct.reasons)),
    )


class Summary:
    """Duels as the first agent sees them. A grid is one sample: its games share their dice."""

    def __init__(self, duels: Iterable[Duel]) -> None:
        self.duels = list(duels)
        self.by_seat: Ints = np.zeros((2, 3), np.int64)  # games, and then by outcome
        for duel in self.duels:
            self.by_seat += [np.bincount(seat, minlength=3) for seat in duel.outcomes.T]

    @property
    def counts(self) -> dict[str, Any]:
        wins, losses, ties = self.by_seat.sum(axis=0)[[WIN, LOSS, TIE]].tolist()
        return {"wins": wins, "losses": losses, "ties": ties}

    @property
    def rates(self) -> dict[str, Any]:
        return rates_of(self.by_seat.sum(axis=0))

    def share(self, rate: str) -> RunningMean:
        shares = ((duel.outcomes == RATES[rate]).mean(axis=1) for duel in self.duels)
        return RunningMean.of(shares, ONE_GAME)

    def score(self, luck_free: bool = False) -> RunningMean:
        return RunningMean.of((duel.scores(luck_free) for duel in self.duels), ONE_GAME)

    def regret(self) -> tuple[float, float]:
        """The judged agent's regret and its margin. Neither is more than the scale holds."""
        found = RunningMean.of((d.regret for d in self.duels if d.regret is not None), ONE_GAME)
        return min(found.mean, MOST_REGRET), min(found.margin(), MOST_REGRET)

    def conducts(self, side: int) -> list[Conduct]:
        return [duel.conduct[side] for duel in self.duels]

    def blunders(self, game: Game, side: int) -> list[dict[str, Any]]:
        return worst_blunders(game, conduct_over(self.conducts(side)).blunders)
