"""What the harness of `ptt bench` costs a learner."""

import functools
import json
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np

from benchmarks.measure import PTT, ROOT, at_most, rates, run, use_cores
from benchmarks.step_timer import pick
from evaluate import analyse
from ptt_env.bench.tasks import Task

ENVS, STEPS = 256, 200
EVEN = "def learn(task):\n    return lambda position: position.legal * 1.0\n"
DETERMINISTIC = "def learn(task):\n    return lambda position: position.legal.argmax()\n"
ONE_RUN = ("--budgets", "1", "--seeds", "0", "--track", "model-based", "--quiet")  # with no control


def stepping(envs):
    envs.reset(seed=0)  # once, as a learner does

    def job():
        (_, info), draws = envs.reset(), np.random.default_rng(0).random((STEPS, ENVS))
        for each in draws:
            info = envs.step(pick(info["action_mask"], each))[4]
        return STEPS

    return job


def measured(learner, game):
    """The seconds of one run with shifts, and its regret on each set of grids."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "learner", "mine.py")
        file.parent.mkdir()
        file.write_text(learner)
        out = Path(folder, "entry")
        seconds, _ = run(*PTT, "bench", file, *ONE_RUN, "--game", game, "--shifts", "--out", out)
        (result,) = json.loads((out / "entry.json").read_text())["runs"]
    shifts = {f"benchmark-{name}": regret for name, regret in result["shifts"].items()}
    return seconds, {"benchmark": result["regret"]} | shifts


def even_play(board, game):
    """It plays as `random` does, whose exact figures need no questions."""
    seconds, regrets = measured(EVEN, game)
    usual, _ = measured(DETERMINISTIC, game)
    what = f"A run whose function plays evenly on {board}, beside a deterministic one"
    yield at_most(what, seconds / usual, 4, "×")
    exact = functools.partial(analyse, "random", game=game, exploitability=False, blunders=0)
    errors = (abs(regret - exact(grid=grid).regret) for grid, regret in regrets.items())
    yield at_most("The largest error in its regret, over the five sets", max(errors), 0.004, "")


def rows():
    plain = gym.make_vec("ptt_env:ptt/ProbabilisticTicTacToe-v1", ENVS)
    counted = Task("probabilistic", 0, 10**9, "model-free").make_vec(ENVS)
    free, slowed = rates(stepping(plain), stepping(counted), rounds=101)
    yield at_most(
        "The time that counting adds to a vector env of 256", 100 * (free / slowed - 1), 10, "%"
    )
    yield from even_play("3×3", "probabilistic")
    yield from even_play("3×4", "probabilistic-3x4")
    use_cores(2)
    seconds, _ = run(
        *PTT, "bench", str(ROOT / "examples" / "dqn.py"), "--budgets", "1e5", "--quiet"
    )
    yield at_most("`ptt bench examples/dqn.py --budgets 1e5` on two cores", seconds, 180, " s")
