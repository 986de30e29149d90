"""How long a user waits."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from benchmarks.measure import (
    FIRST_RELEASE,
    PTT,
    at_most,
    beside,
    figure,
    run,
    seconds,
    since,
    source_of,
    use_cores,
)
from ptt_env import read_grids, sample_grids

FIRST_STEP = (
    "import gymnasium as gym; env = gym.make('ptt_env:ptt/ProbabilisticTicTacToe-v1'); "
    "env.step(env.reset()[1]['action_mask'].argmax())"
)


def slowest_reply():
    """Over the zoo, the largest median of milliseconds for an opening move with the tutor on."""
    command = [*PTT, "play", "--web", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = re.search(r"http\S+", server.stdout.readline())[0]

        def reply(agent, seed):
            body = {"game": "probabilistic", "x": agent, "o": "human", "first": "x", "seed": seed}
            text = json.dumps(body | {"order": "agent", "tutor": True}).encode()
            request = urllib.request.Request(
                f"{address}api/game", text, {"Content-Type": "application/json"}
            )
            began = time.perf_counter()
            urllib.request.urlopen(request).read()
            return 1000 * (time.perf_counter() - began)

        try:
            offered = json.load(urllib.request.urlopen(f"{address}api/choices"))
            agents = offered["games"]["probabilistic"]["players"][1:]
            return max(statistics.median(reply(agent, n) for n in range(21)) for agent in agents)
        finally:
            server.kill()


def reading_a_pool(count):
    """Seconds to read this many grids from a CSV file."""
    lines = (
        f"{number},{cell},{good},{neutral},{bad}\n"
        for number, grid in enumerate(sample_grids(count).tolist(), 1)
        for cell, (good, neutral, bad) in enumerate(grid, 1)
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pool.csv")
        file.write_text("grid,cell,good,neutral,bad\n" + "".join(lines))
        return seconds(lambda: read_grids(file), rounds=3)


def rows():
    step = sys.executable, "-c", FIRST_STEP
    yield at_most("`ptt --help`", run(*PTT, "--help", rounds=5)[0], 0.3, " s")
    yield at_most(
        "Importing, `gym.make` and one step, with compiling", run(*step, cold=True)[0], 10, " s"
    )
    yield at_most("The same, already compiled", run(*step, rounds=5)[0], 1.5, " s")
    yield at_most(
        "`ptt exact td` over the benchmark", run(*PTT, "exact", "td", rounds=5)[0], 3, " s"
    )
    yield at_most("A 3×3 reply in the browser, from the slowest agent", slowest_reply(), 100, " ms")
    yield at_most("Reading a pool of 100,000 grids from CSV", reading_a_pool(100_000), 5, " s")
    use_cores(2)
    with source_of(FIRST_RELEASE) as release:
        now, then = beside(release, sys.executable, "-m", "train.td", "--quiet", rounds=5)
    what = "`python -m train.td --episodes 1e6` on two cores"
    yield since(FIRST_RELEASE, what, f"{figure(now)} s", then / now, 2)
