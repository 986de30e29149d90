"""How long a user waits."""

import json
import re
import statistics
import subprocess
import sys
import time
import urllib.request

from benchmarks.measure import (
    PTT,
    RELEASE,
    Measurement,
    at_most,
    beside_the_release,
    figure,
    run,
    use_cores,
)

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


def rows():
    step = sys.executable, "-c", FIRST_STEP
    yield at_most("`ptt --help`", run(*PTT, "--help", rounds=5)[0], 0.3, " s")
    yield at_most(
        "Import, `gym.make` and a step, the first time", run(*step, cold=True)[0], 10, " s"
    )
    yield at_most("The same once compiled", run(*step, rounds=5)[0], 1.5, " s")
    yield at_most(
        "`ptt exact td` over the benchmark", run(*PTT, "exact", "td", rounds=5)[0], 3, " s"
    )
    yield at_most("A 3×3 reply in the browser, from the slowest agent", slowest_reply(), 100, " ms")
    use_cores(2)
    now, then = beside_the_release(sys.executable, "-m", "train.td", "--quiet", rounds=5)
    measured = f"{figure(now)} s, {figure(then / now)}× as fast as {RELEASE}"
    yield Measurement("`train.td --episodes 1e6` on two cores", measured, "≥ 2×", then >= 2 * now)
