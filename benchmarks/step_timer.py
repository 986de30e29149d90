"""Times a vector env's `step` alone: for each line that it reads, it prints a round's seconds.

It uses only the public interface, so that it runs on any release that PYTHONPATH names.
With `--copy` it times only copying the arrays that a step returns, which is the limit.
"""

import sys
import time
import warnings

import gymnasium as gym
import numba
import numpy as np

BATCH, STEPS = 4096, 100


@numba.njit
def pick(masks, draws):
    """The learner's stand-in, compiled as pgx's is."""
    actions = np.empty(len(masks), np.int64)
    for row in range(len(masks)):
        count, passed, action = 0, 0, 0
        for cell in range(masks.shape[1]):
            count += masks[row, cell]
        wanted = int(draws[row] * count)
        for cell in range(masks.shape[1]):
            passed += masks[row, cell]
            action += passed <= wanted
        actions[row] = action
    return actions


def main(env_id, copying=False):
    warnings.filterwarnings("ignore", ".*is out of date")
    envs, rng = gym.make_vec(f"ptt_env:{env_id}", BATCH), np.random.default_rng(0)
    *arrays, info = first = envs.step(pick(envs.reset(seed=0)[1]["action_mask"], rng.random(BATCH)))

    def copy(_):
        return *(a.copy() for a in first[:-1]), {key: a.copy() for key, a in first[-1].items()}

    step = copy if copying else envs.step
    for _ in sys.stdin:
        seconds = 0.0
        for _ in range(STEPS):
            actions = pick(info["action_mask"], rng.random(BATCH))
            began = time.perf_counter()
            *arrays, info = step(actions)  # noqa: RUF059 (a learner holds them during the next step)
            seconds += time.perf_counter() - began
        print(seconds, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
