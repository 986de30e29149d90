"""Work that is shared among threads is still done once the main thread has ended."""

import subprocess
import sys

import pytest

WORK = """
import atexit, threading

def work():
    import ptt_env
    from ptt_support.threads import cores, in_threads

    grids = [[[1, 0, 0]] * 9] * 200
    with in_threads(abs, [-1, -2, -3], 2) as results:
        print(ptt_env.solve(grids, workers=2).value().sum(), list(results), cores() > 0)
"""
ENDINGS = {
    "handler": "atexit.register(work)",
    "thread": "threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()",
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_after_the_main_thread(ending, earlier_runs):
    program = f"{WORK}\nfor _ in range({earlier_runs}): work()\n{ENDINGS[ending]}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout.splitlines() == ["100.0 [1, 2, 3] True"] * (earlier_runs + 1)


def test_training_and_a_tournament_after_the_main_thread():
    program = """
import atexit
from evaluate import run_tournament
from train import td

@atexit.register
def work():
    run = td.train(td.Config(episodes=100, game="classic", quiet=True))
    print(len(run_tournament([run.agent, "random"], game="classic", games=4, workers=1).agents))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
