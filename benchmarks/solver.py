"""The solver, beside the same closed form as compiled loops over one grid: plain, and tuned."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from benchmarks.measure import (
    PTT,
    Measurement,
    at_least,
    at_most,
    figure,
    rates,
    run,
    use_cores,
    versus,
)
from ptt_env import sample_grids, solve
from ptt_env.games import get_game
from ptt_env.rules.base import LINES
from ptt_env.solver.base import solver_of
from ptt_env.solver.graph import FINAL_SCORES, graph_of

GAME = get_game("probabilistic")
GRAPH = graph_of(GAME)
BOARDS, LIVE_BOARDS, EMPTY_BOARD = GRAPH.boards, GRAPH.live, GRAPH.empty_board
POWERS = 3 ** np.arange(9)
MARKS = np.arange(3**9)[:, None] // POWERS % 3  # by board number: 0 empty, 1 x, 2 o
FULLEST_FIRST = np.argsort((MARKS == 0).sum(axis=1))


@numba.njit
def plain_loop(grid):
    """Straight from the rules. `values[board, mover]` is the mover's score."""
    values, (a, b, n) = np.empty((3**9, 2)), np.empty((3, 9))
    for board in FULLEST_FIRST:
        marks, winner, count = MARKS[board], 0, 0
        for i, j, k in LINES:
            if marks[i] and marks[i] == marks[j] == marks[k]:
                winner = marks[i]
        if winner or marks.all():
            values[board, 0] = (0.5, 1.0, 0.0)[winner]
            values[board, 1] = 1 - values[board, 0]
            continue
        for cell in range(9):
            if not marks[cell]:
                good, n[count], bad = grid[cell]
                with_x, with_o = board + POWERS[cell], board + 2 * POWERS[cell]
                a[count] = 1 - good * values[with_x, 1] - bad * values[with_o, 1]
                b[count] = 1 - good * values[with_o, 0] - bad * values[with_x, 0]
                count += 1
        values[board, 0], values[board, 1] = closed_form(a, b, n, count)
    return values[0, 0]


@numba.njit(inline="always")
def closed_form(a, b, n, count):
    x = y = -np.inf
    for i in range(count):
        worst = np.inf
        for j in range(count):
            worst = min(worst, (a[i] - n[i] * b[j]) / (1 - n[i] * n[j]))
        x = max(x, worst)
    for j in range(count):
        y = max(y, b[j] - n[j] * x)
    return x, y


@numba.njit
def tuned_loop(first, moves, grid):
    """With the solver's own tables, so that it lacks only the vector instructions."""
    values, (a, b, n) = np.empty(BOARDS), np.empty((3, 9))
    values[LIVE_BOARDS:] = FINAL_SCORES
    for board in range(LIVE_BOARDS):
        twin, count = moves[first[board], 1], first[board + 1] - first[board]
        if twin < board:
            continue
        for i in range(count):
            mine, theirs = first[board] + i, first[twin] + i
            cell = moves[mine, 3]
            good, n[i], bad = grid[cell, 0], grid[cell, 1], grid[cell, 2]
            a[i] = 1 - good * values[moves[mine, 0]] - bad * values[moves[mine, 2]]
            b[i] = 1 - good * values[moves[theirs, 0]] - bad * values[moves[theirs, 2]]
        values[board], values[twin] = closed_form(a, b, n, count)
    return values[EMPTY_BOARD]


def unshared(grids, threads):
    """The solver's arithmetic with no fresh memory and no serial part."""

    def half(_):
        solver_of(GAME).solve(grids, np.arange(len(grids) // 2) % 8, np.empty((8, BOARDS)))

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(half, range(2)))
    return len(grids)


def larger_boards(small):
    """Each time includes the fresh memory for the solutions, as the 3×3 time does."""
    for shape, count, limit in ("3x4", 64, 40), ("4x4", 3, 3000), ("4x4-4", 3, 5000):
        game = f"probabilistic-{shape}"
        grids = sample_grids(count, game=game)
        unit, speed = rates(
            small, lambda grids=grids, game=game: len(solve(grids, game=game).value())
        )
        measured = f"{figure(1000 / speed)} ms, or {figure(unit / speed)} times as long as 3×3"
        yield Measurement(
            f"Solving one grid of `{game}`", measured, f"≤ {limit:,} times", unit / speed <= limit
        )
    peak = run(*PTT, "solve", "--game", "probabilistic-4x4-4", rounds=3)[1]
    yield at_most("`ptt solve` on 4×4, peak memory", peak, 700, " MB")


def rows():
    grids = sample_grids(4096)

    def plain():
        return [plain_loop(grid) for grid in grids[:200]]

    def tuned():
        return [tuned_loop(GRAPH.first, GRAPH.moves, grid) for grid in grids[:200]]

    def ours(workers=1):
        return len(solve(grids, workers=workers).value())

    for loop in plain, tuned:
        np.testing.assert_allclose(loop(), solve(grids[:200]).value())
    batched, looped, tabled = rates(ours, lambda: len(plain()), lambda: len(tuned()), rounds=15)
    yield versus("The solver, grids a second", batched, "a plain compiled loop", looped, 10)
    yield Measurement(
        "Its speed relative to a loop with the solver's own tables", f"{figure(batched / tabled)}×"
    )
    yield Measurement(
        "Solving one 3×3 grid of a batch",
        f"{figure(1000 / batched)} ms",
        "about 0.15 ms",
        batched > 6000,
    )
    yield from larger_boards(ours)
    use_cores(2)
    jobs = ours, lambda: ours(workers=2), lambda: unshared(grids, 1), lambda: unshared(grids, 2)
    one, two, one_apart, two_apart = rates(*jobs, rounds=60)
    yield at_least("The solver's gain from a second core", two / one, 1.7, "×")
    yield Measurement(
        "The machine's own gain, with two threads that share nothing",
        f"{figure(two_apart / one_apart)}×",
    )
