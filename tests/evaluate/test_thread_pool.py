"""Exact analysis on several cores."""

import dataclasses
import json
import signal
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from evaluate import analyse
from evaluate.analysis import analyst
from evaluate.analysis.reach import TooManyBoards
from ptt_env import as_agent, sample_grids
from ptt_env.solver.backward import GraphSolver
from tests.support import start, wait_until

NOTES_ITS_PROCESS = """
import os, pathlib, tempfile
def agent(positions):
    pathlib.Path({folder!r}, str(os.getpid())).touch()
    return positions.legal * WEIGHTS
import numpy as np, ptt_env
WEIGHTS = {weights}
agent = ptt_env.as_agent(agent, batched=True, exact=True)
"""


@pytest.fixture
def solves(monkeypatch):
    """Parts of eight grids. It lists the thread and the grid of each solution."""
    found, solve = [], GraphSolver.solve

    def noted(self, grids, rows, *others):
        found.extend((threading.get_ident(), grid.tobytes()) for grid in grids[rows])
        solve(self, grids, rows, *others)

    monkeypatch.setattr(GraphSolver, "solve", noted)
    monkeypatch.setattr(analyst, "PART_BYTES", 2**20)
    return found


@pytest.mark.parametrize("agent", ["line-weights", "ppo", "td-net", "mcts:simulations=20"])
def test_the_figures_are_the_same_on_any_number_of_cores(agent, solves):
    settings = {"grids": 20, "games": 80, "exploitability": agent == "line-weights"}
    one, three = (analyse(agent, against="sun", workers=n, **settings) for n in (1, 3))
    assert dataclasses.asdict(one) == dataclasses.asdict(three)


def test_a_report_shares_out_its_grids_and_solves_each_once(ptt, solves):
    words = "line-weights", "sun", "--references", "ppo", "--grids", 24, "--json"
    together = ptt("report", *words, "--workers", 2)
    shared = [grid for thread, grid in solves if thread != threading.get_ident()]
    assert len(solves) == len(set(shared)) == 5 * 24  # none is solved again for its blunders
    solves.clear()
    assert ptt("report", *words, "--workers", 1) == together
    assert {thread for thread, _ in solves} == {threading.get_ident()}


@pytest.mark.parametrize("limit", ["memory", "function"])
def test_the_callers_thread_does_all_for_want_of_memory_or_for_a_function(
    limit, solves, monkeypatch
):
    agent = as_agent(lambda positions: positions.legal, batched=True, exact=True)
    if limit == "memory":
        agent = "sun"
        monkeypatch.setattr("evaluate.analysis.pool.free_memory", lambda: 2**30)
    analyse(agent, grids=24, exploitability=False, workers=4)
    assert {thread for thread, _ in solves} == {threading.get_ident()}


def test_parts_after_one_with_too_many_boards_are_estimated_on_any_number(solves, monkeypatch):
    grids, follow = sample_grids(24), analyst.measure_reachable_boards

    def crowded_at_first(agent, opponent, part, *others):
        if np.array_equal(part.grids[0], grids[0]):
            time.sleep(0.3)
            raise TooManyBoards
        return follow(agent, opponent, part, *others)

    monkeypatch.setattr(analyst, "measure_reachable_boards", crowded_at_first)
    one, three = (analyse("sun", grid=grids, exploitability=False, workers=n) for n in (1, 3))
    assert one.estimated
    assert dataclasses.asdict(one) == dataclasses.asdict(three)


@pytest.mark.parametrize("is_steady", [True, False])
def test_a_file_is_copied_only_if_it_loads_alike_each_time(ptt, tmp_path_factory, is_steady):
    folder = tmp_path_factory.mktemp("processes")
    weights = "np.arange(1, 10)" if is_steady else "1.0 + np.frombuffer(os.urandom(9), np.uint8)"
    Path("mine.py").write_text(NOTES_ITS_PROCESS.format(folder=str(folder), weights=weights))
    found = []
    for workers in 1, 2:
        before = len([*folder.iterdir()])
        printed = ptt("exact", "mine.py", "--grids", 16, "--json", "--workers", workers)
        found.append((json.loads(printed), len([*folder.iterdir()]) - before))
    (alone, processes), (together, more_processes) = found
    assert (alone == together, more_processes - processes) == (is_steady, 2 * is_steady)


def test_ctrl_c_does_not_wait_for_the_grids_in_hand():
    with start("exact", "mcts:simulations=50000", "--games", "1e5", "--workers", 2) as process:
        try:
            threads = psutil.Process(process.pid).threads
            wait_until(lambda: sum(each.user_time > 0.7 for each in threads()[1:]) >= 2)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130  # where a part takes an hour
        finally:
            process.kill()
