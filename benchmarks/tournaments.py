"""Whole tournaments, with their saving and their reports."""

import statistics
import tempfile

from benchmarks.measure import PTT, at_least, at_most, rates, run, use_cores
from evaluate import run_tournament


def td_against_random(games, workers):
    with tempfile.TemporaryDirectory() as out:
        settings = {"regret": False, "quiet": True, "workers": workers, "out": out}
        run_tournament(["td", "random"], games=games, **settings)
    return games


def rows():
    (speed,) = rates(lambda: td_against_random(1_000_000, 1), rounds=3)
    yield at_least("`td` against `random` without regret, games a second", speed, 500_000)
    use_cores(2)
    long = (*PTT, "tournament", "td", "random", "--no-regret", "--quiet", "--games", "5e7")
    gains = [run(*long, "--workers", "1")[0] / run(*long, "--workers", "2")[0] for _ in range(3)]
    yield at_least("Two workers over one, on 5e7 games", statistics.median(gains), 1.7, "×")
    seconds, _ = run(*PTT, "tournament", "--quiet")
    longer, memory = run(*PTT, "tournament", "--quiet", "--games", "1e4")
    yield at_most("The default leaderboard on two cores", seconds, 90, " s")
    yield at_most("Its time at ten times the games", longer / seconds, 11, "×")
    yield at_most("Its memory then, over all processes", memory, 1000, " MB")
