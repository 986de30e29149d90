"""What the harness of `ptt bench` costs a learner."""

import gymnasium as gym
import numpy as np

from benchmarks.measure import PTT, ROOT, at_most, rates, run, use_cores
from benchmarks.step_timer import pick
from ptt_env.bench.tasks import Task

ENVS, STEPS = 256, 200


def stepping(envs):
    envs.reset(seed=0)  # once, as a learner does

    def job():
        (_, info), draws = envs.reset(), np.random.default_rng(0).random((STEPS, ENVS))
        for each in draws:
            info = envs.step(pick(info["action_mask"], each))[4]
        return STEPS

    return job


def rows():
    plain = gym.make_vec("ptt_env:ptt/ProbabilisticTicTacToe-v1", ENVS)
    counted = Task("probabilistic", 0, 10**9, "model-free").make_vec(ENVS)
    free, slowed = rates(stepping(plain), stepping(counted), rounds=101)
    yield at_most(
        "The time that counting adds to a vector env of 256", 100 * (free / slowed - 1), 10, "%"
    )
    use_cores(2)
    seconds, _ = run(
        *PTT, "bench", str(ROOT / "examples" / "dqn.py"), "--budgets", "1e5", "--quiet"
    )
    yield at_most("`ptt bench examples/dqn.py --budgets 1e5` on two cores", seconds, 180, " s")
