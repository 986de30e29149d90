"""Times a vector env's `step` alone: for each line that it reads, it prints the steps a second.

It uses only the public interface, so that it runs on any release that PYTHONPATH names.
With `--copy` it times only copying the arrays that a step returns, which is the limit.
"""

import argparse
import sys
import time

import gymnasium as gym
import numba
import numpy as np

BATCH = 4096
STEPS = 100


@numba.njit
def pick(masks, draws):
    """The learner's stand-in, compiled as pgx's is."""
    actions = np.empty(len(masks), np.int64)
    for row in range(len(masks)):
        count = passed = action = 0
        for cell in range(masks.shape[1]):
            count += masks[row, cell]
        wanted = int(draws[row] * count)
        for cell in range(masks.shape[1]):
            passed += masks[row, cell]
            action += passed <= wanted
        actions[row] = action
    return actions


def main(env_id, count, opponent, copying):
    envs = gym.make_vec(f"ptt_env:{env_id}", count, opponent=opponent)
    rng = np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    first = envs.step(pick(info["action_mask"], rng.random(count)))
    *arrays, info = first

    def copy(_):
        return *(a.copy() for a in first[:-1]), {key: a.copy() for key, a in first[-1].items()}

    step = copy if copying else envs.step
    for _ in sys.stdin:
        seconds = 0.0
        for _ in range(STEPS):
            actions = pick(info["action_mask"], rng.random(count))
            began = time.perf_counter()
            *arrays, info = step(actions)  # noqa: RUF059 (a learner holds them during the next step)
            seconds += time.perf_counter() - began
        print(count * STEPS / seconds, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("env_id")
    parser.add_argument("--count", type=int, default=BATCH)
    parser.add_argument("--opponent", default="random")
    parser.add_argument("--copy", dest="copying", action="store_true")
    main(**vars(parser.parse_args()))
