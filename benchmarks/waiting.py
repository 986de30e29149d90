"""Where users wait for the solver and the compiler, beside the release that used one core there."""

import functools
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import (
    PTT,
    ROOT,
    SECOND_RELEASE,
    beside,
    figure,
    run,
    since,
    source_of,
    step_rates,
    use_cores,
)

ENV = "ptt/ProbabilisticTicTacToe-v1"
AGAINST_OPTIMAL = ENV, "--count", "1024", "--opponent", "optimal"
NO_SLOWER = 0.97  # which allows for the noise between two runs
gained = functools.partial(since, SECOND_RELEASE)


def steps(release, what, job, times):
    now, then = step_rates((ROOT, *job), (release, *job), rounds=9)
    return gained(f"A vector env of {what}, steps a second", figure(now), now / then, times)


def command(release, what, words, times, **options):
    now, then = beside(release, *words, "--quiet", **options)
    return gained(what, f"{figure(now)} s", then / now, times)


def report(release, folder):
    words = "report", "best-odds", "--game", "probabilistic-4x4", "--grids", "4"
    job, regrets = (*PTT, *words, "--out", folder, "--force"), []
    for source in "", release:
        run(*job, "--quiet", source=source)
        tests = json.loads(Path(folder, "report.json").read_text())["tests"]
        regrets.append([each for test in tests for each in test["regrets"].values()])
    for now, then in zip(*regrets, strict=True):  # the estimate for `random` has other dice
        assert abs(now["regret"] - then["regret"]) < (0.01 if then["estimated"] else 1e-12)
    return command(release, f"`ptt {' '.join(words)}` on two cores", job, 1.5)


def rows():
    with source_of(SECOND_RELEASE) as release, tempfile.TemporaryDirectory() as folder:
        yield steps(release, "4,096 against `random`", (ENV,), NO_SLOWER)
        yield steps(release, "1,024 against `optimal`", AGAINST_OPTIMAL, NO_SLOWER)
        training = sys.executable, "-m", "train.td"
        yield command(release, "`python -m train.td` on one core", training, NO_SLOWER, rounds=5)
        use_cores(2)
        yield steps(release, "1,024 against `optimal` on two cores", AGAINST_OPTIMAL, 1.7)
        yield report(release, str(Path(folder, "report")))
        (mine := Path(folder, "mine", "mine.py")).parent.mkdir()
        mine.write_text("def agent(position):\n    return position.legal * position.grid[:, 0]\n")
        what = "`ptt tournament --challenger mine.py` on two cores, with nothing compiled"
        yield command(release, what, (*PTT, "tournament", "--challenger", mine), 1.7, cold=True)
