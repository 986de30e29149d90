"""The paths that users wait for, beside the last release, so that none gets slower unnoticed."""

import functools
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import ONE_RUN
from benchmarks.measure import (
    LAST_RELEASE,
    PTT,
    ROOT,
    Measurement,
    beside,
    figure,
    run,
    since,
    source_of,
    step_rates,
)

NO_SLOWER = 0.95  # which allows for the noise between two runs
COMPILING = 0.857  # it may take a sixth longer
ENV = "ptt/ProbabilisticTicTacToe-v1"
VECTOR_ENVS = {
    "3×3 against `random`": (ENV,),
    "3×3 against `td`": (ENV, "--opponent", "td"),
    "3×3 against `optimal`": (ENV, "--count", "64", "--opponent", "optimal"),
    "4×4": ("ptt/ProbabilisticTicTacToe4x4-v1",),
    "Ultimate": ("ptt/ProbabilisticUltimateTicTacToe-v1",),
}
COMMANDS = (
    "train td --quiet",
    "exact td ppo --no-exploitability",
    "positions --count 100000 --out rows.npz --quiet",
    "solve --game probabilistic-4x4",
    "tournament --games 200 --quiet",
    "tournament td random --games 2e6 --no-regret --quiet",
    "tournament alphabeta mcts --game ultimate --games 20 --quiet",
)
ONE_ENV = f"""
import sys, gymnasium
env = gymnasium.make("ptt_env:{ENV}")
_, info = env.reset(seed=0)
for _ in range(int(sys.argv[1])):
    _, _, over, _, info = env.step(info["action_mask"].argmax())
    if over:
        _, info = env.reset()
"""
PLAIN_AGENT = "def agent(position):\n    return position.legal * position.grid[:, 0]\n"
SOFTMAX = """
import numpy as np
from ptt_env import as_agent

def learn(task):
    weights = np.random.default_rng(0).normal(size=(54, 9)).astype(np.float32)
    return as_agent(lambda positions: np.exp(positions.observation @ weights), batched=True)
"""


def timed(release, what, command, goal=NO_SLOWER, cold=False):
    now, then = beside(release, *command, cold=cold)
    return since(LAST_RELEASE, what, f"{figure(now)} s", then / now, goal)


def softmax(release):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "learner", "softmax.py")
        file.parent.mkdir()
        file.write_text(SOFTMAX)
        command = *PTT, "bench", file, *ONE_RUN
        yield timed(release, "`ptt bench` of a batched softmax on 3×3", command, goal=2)
        run(*command, "--out", Path(folder, "entry"))
        (result,) = json.loads(Path(folder, "entry", "entry.json").read_text())["runs"]
    kind = "estimated" if result["estimated"] else "exact"
    yield Measurement("Its figures", kind, "exact", kind == "exact")


def rows():
    with source_of(LAST_RELEASE) as release, tempfile.TemporaryDirectory() as folder:
        for what, job in VECTOR_ENVS.items():
            now, then = step_rates((ROOT, *job), (release, *job), rounds=9)
            title = f"A vector env, {what}, steps a second"
            yield since(LAST_RELEASE, title, figure(now), now / then, NO_SLOWER)
        compare = functools.partial(timed, release)
        one_env = sys.executable, "-P", "-c", ONE_ENV
        yield compare("400,000 steps of one env", (*one_env, "400000"))
        for words in COMMANDS:
            yield compare(f"`ptt {words}`", (*PTT, *words.split()))
        mine = Path(folder, "mine.py")
        mine.write_text(PLAIN_AGENT)
        yield compare("A file against `td`", (*PTT, "tournament", mine, "td", "--quiet"))
        yield from softmax(release)
        yield compare("One step, with compiling", (*one_env, "1"), COMPILING, cold=True)
        training = *PTT, "train", "td", "--quiet"
        yield compare("`ptt train td`, with compiling", training, COMPILING, cold=True)
