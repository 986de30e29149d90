"""The game with hidden odds: its vector env, and what measuring an agent on it takes."""

import functools

from benchmarks.environments import pgx_classic, vector
from benchmarks.measure import PTT, at_most, figure, rates, run, versus


def rows():
    forms = ("totals", "latest")
    jobs = [vector("hidden-odds", evidence=form) for form in forms]
    *speeds, peer = rates(*jobs, pgx_classic(), rounds=9)
    for form, speed in zip(forms, speeds, strict=True):
        what = f"Vector `hidden-odds` with `{form}`, moves a second"
        yield versus(what, speed, "pgx's classic", peer, 2)

    exact = functools.partial(run, *PTT, "exact")
    hidden = functools.partial(exact, "--game", "hidden-odds")
    exact("td", "--grids", "30")  # these two compile
    hidden("posterior-mean", "--grids", "30")
    planner, _ = hidden("posterior-mean", rounds=3)
    table, _ = exact("td", rounds=3)
    what = f"`ptt exact posterior-mean`, {figure(planner)} s, relative to `ptt exact td`"
    yield at_most(what, planner / table, 15, "×")
    _, few = hidden("random", "--games", "40000")
    _, many = hidden("random", "--games", "1000000")
    yield at_most("The memory of measuring 50,000 matches, relative to 2,000", many / few, 1.1, "×")
