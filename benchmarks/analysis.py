"""Exact truth: the model as arrays, regret on reachable boards, the tracker and the report."""

import numpy as np

from benchmarks.measure import PTT, Measurement, at_least, at_most, figure, run, seconds
from evaluate import Tracker, analyse
from ptt_env import as_agent, sample_grids, solve, tabular


def perceptron():
    """Two hidden layers of 128, which plays its best legal move."""
    rng = np.random.default_rng(0)
    layers = [
        rng.normal(size=shape).astype(np.float32) for shape in ((54, 128), (128, 128), (128, 9))
    ]

    def greedy(positions):
        hidden = np.maximum(np.maximum(positions.observation @ layers[0], 0) @ layers[1], 0)
        return np.where(positions.legal, hidden @ layers[2], -np.inf).argmax(axis=1)

    return as_agent(greedy, batched=True)


def rows():
    (grid,) = sample_grids(1)
    yield at_most("`tabular` for a 3×3 grid", 1000 * seconds(lambda: tabular(grid), 9), 50, " ms")
    solution, boards = solve(grid), tabular(grid).boards
    spent = 1000 * seconds(lambda: solution.policy(boards), 9)
    yield Measurement("`Solution.policy` of all 11,093 live boards", f"{figure(spent)} ms")

    analyse("ppo", grids=1)
    reachable = seconds(lambda: analyse("ppo", exploitability=False), 3)
    full = seconds(lambda: analyse("ppo"))
    yield Measurement(
        "`ppo`'s regret on the benchmark, from reachable boards", f"{figure(reachable)} s"
    )
    yield at_least("Its gain over asking about every board", full / reachable, 15, "×")

    tracker, agent = Tracker(), perceptron()
    spent = seconds(lambda: tracker.record(0, agent), 9)
    yield at_most("A tracker's measurement of a 128×128 perceptron on 32 grids", spent, 0.1, " s")
    yield at_most("`ptt report ppo`", run(*PTT, "report", "ppo", "--quiet")[0], 30, " s")
