"""What exact feedback costs, in the vector env and as a data set."""

import functools

from benchmarks.environments import vector
from benchmarks.measure import PTT, at_most, rates, run, versus
from ptt_env import sample_grids


def rows():
    job = functools.partial(vector, "probabilistic")
    ours, theirs = rates(job(steps=10, feedback=True), job(steps=10, opponent="optimal"))
    what = "Vector `probabilistic` with feedback against `random`, moves a second"
    yield versus(what, ours, "playing `optimal`", theirs, 1)
    pool = sample_grids(100)
    ours, theirs = rates(job(grid=pool, feedback=True), job(grid=pool), rounds=9)
    yield versus("The same on a pool of 100 grids", ours, "the plain env", theirs, 0.25)
    for name in ("rows.jsonl", "rows.npz"):
        write = functools.partial(run, *PTT, "positions", "--quiet", "--out", name, "--count")
        write("1")  # which compiles
        (_, few), (seconds, many) = write("10000"), write("100000")
        yield at_most(f"`ptt positions --count 100000 --out {name}`", seconds, 15, " s")
        yield at_most("Its memory, relative to 10,000 positions", many / few, 1.1, "×")
