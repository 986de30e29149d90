"""Whole tournaments, with their saving and their reports."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.measure import PTT, at_least, at_most, rates, run, use_cores
from evaluate import run_tournament


def td_against_random(games, workers):
    with tempfile.TemporaryDirectory() as out:
        settings = {"regret": False, "quiet": True, "workers": workers, "out": out}
        run_tournament(["td", "random"], games=games, **settings)
    return games


def on_a_class(size, *words):
    """The seconds and the memory of a command whose last word is a folder of plain agents."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(size):
            weights = [1 + (number + 1) * cell % 11 for cell in range(9)]
            code = f"def agent(position):\n    return position.legal * {weights}\n"
            Path(folder, f"student{number}.py").write_text(code)
        return run(*PTT, *words, folder, "--quiet", "--games", "100")


def rows():
    (speed,) = rates(lambda: td_against_random(1_000_000, 1), rounds=3)
    yield at_least("`td` against `random` without regret, games a second", speed, 500_000)
    use_cores(2)
    long = (*PTT, "tournament", "td", "random", "--no-regret", "--quiet", "--games", "5e7")
    gains = [run(*long, "--workers", "1")[0] / run(*long, "--workers", "2")[0] for _ in range(3)]
    yield at_least(
        "The gain from a second worker, on 5e7 games", statistics.median(gains), 1.7, "×"
    )
    seconds, _ = run(*PTT, "tournament", "--quiet")
    longer, memory = run(*PTT, "tournament", "--quiet", "--games", "1e4")
    yield at_most("The default leaderboard on two cores", seconds, 90, " s")
    counted, _ = run(*PTT, "tournament", "--quiet", "--no-regret")
    yield at_most("Its time relative to that with `--no-regret`", seconds / counted, 1.5, "×")
    yield at_most(
        "Its time with ten times the games, relative to the default", longer / seconds, 11, "×"
    )
    yield at_most("Its memory with ten times the games, over all processes", memory, 1000, " MB")
    seconds, _ = on_a_class(30, "tournament", "--submissions")
    yield at_most("A round robin of 30 plain files at 100 games", seconds, 180, " s")
