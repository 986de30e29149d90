"""The solver, beside the same closed form written as a plain compiled loop over one grid."""

import numba
import numpy as np

from benchmarks.measure import Row, at_least, figure, rates, use_cores, versus
from ptt_env import sample_grids, solve
from ptt_env.solver.graph import BOARDS, EMPTY_BOARD, FINAL_SCORES, LIVE_BOARDS, graph


@numba.njit
def plain_loop(first, moves, grid):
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
        x = y = -np.inf
        for i in range(count):
            worst = np.inf
            for j in range(count):
                worst = min(worst, (a[i] - n[i] * b[j]) / (1 - n[i] * n[j]))
            x = max(x, worst)
        for j in range(count):
            y = max(y, b[j] - n[j] * x)
        values[board], values[twin] = x, y
    return values[EMPTY_BOARD]


def rows():
    grids = sample_grids(4096)

    def plain():
        return [plain_loop(graph().first, graph().moves, grid) for grid in grids[:200]]

    def ours(workers=1):
        return len(solve(grids, workers=workers).value())

    np.testing.assert_allclose(plain(), solve(grids[:200]).value())
    batched, looped = rates(ours, lambda: len(plain()))
    yield versus("The solver, grids a second", batched, "a plain compiled loop", looped, 10)
    yield Row("That is, a grid in", f"{figure(1000 / batched)} ms", "about 0.15 ms", batched > 6000)
    use_cores(2)
    one, two = rates(ours, lambda: ours(workers=2))
    yield at_least("Two cores over one", two / one, 1.7, "×")
