import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

from evaluate import analyse, run_tournament
from evaluate.tournament import tasks
from ptt_env import PttError
from tests.support import GRID_FILE, ROOT, start, wait_until

LONG_ROSTER, LONG_GAMES = ["td", "random", "mcts:simulations=100"], 8000

NOISY = """
import random
import numpy as np
import helper

WEIGHTS = np.load("weights.npy")

def agent(position):
    print("thinking")
    return helper.mix(WEIGHTS, random.random() + np.random.rand(9) + position.rng.random(9))
"""

# Its scheduler and workers have imported another `evaluate`. Its one worker is replaced in mid-run.
HOSTILE_CLUSTER = """
import pathlib, sys, time
import distributed, evaluate

if __name__ == "__main__":
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, processes=True, **options) as cluster:
        pathlib.Path("part").write_text(cluster.scheduler_address)
        pathlib.Path("part").rename("address")
        for _ in range(6000):
            if any(pathlib.Path("far/parts").glob("*.npz")):
                break
            time.sleep(0.01)
        cluster.sync(cluster.workers[0].restart)
        sys.stdin.read()
        done = cluster.get_client().run(lambda dask_worker: dask_worker.state.executed_count)
        pathlib.Path("late").write_text(str(sum(done.values())))
"""


@pytest.fixture
def noisy():
    Path("mine").mkdir()
    Path("mine/noisy.py").write_text(NOISY)
    Path("mine/helper.py").write_text("def mix(a, b): return a * b")
    np.save("mine/weights.npy", np.arange(1.0, 10))
    return "mine/noisy.py"


@pytest.fixture
def played(monkeypatch):
    """The pairs of names whose duels are played in this process."""
    seen, play = set(), tasks.play_duel

    def spy(block, sides, *valued):
        seen.add(tuple(str(side.player) for side in sides))
        return play(block, sides, *valued)

    monkeypatch.setattr(tasks, "play_duel", spy)
    return seen


def untimed(results):
    results = json.loads(json.dumps(getattr(results, "results", results)))
    return [agent | {"seconds_a_move": 0} for agent in results["agents"]], results["pairings"]


def stored(folder):
    return untimed(json.loads(Path(folder, "results.json").read_text()))


def test_workers_and_the_rosters_order_change_nothing(noisy):
    roster = [noisy, "td", "mcts:simulations=20", "random"]
    one = run_tournament(roster, games=300, workers=1)
    assert untimed(run_tournament(roster[::-1], games=300, workers=2)) == untimed(one)
    assert untimed(run_tournament(roster, games=300, workers=1, seed=1)) != untimed(one)
    assert "thinking" in (one.folder / "logs/noisy.log").read_text()
    assert all(p["wins"] + p["losses"] + p["ties"] == p["games"] == 300 for p in one.pairings)


def test_a_dask_cluster_gives_the_same_even_if_a_worker_is_killed(noisy):
    distributed = pytest.importorskip("distributed")
    roster, settings = [noisy, "td", "random"], {"games": 2000}
    expected = untimed(run_tournament(roster, workers=1, **settings))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster:
        victim, killed = psutil.Process(cluster.workers[0].pid), []

        def sabotage():
            wait_until(lambda: any(Path("far/parts").glob("*.npz")))
            Path("mine").rename("gone")  # the workers must have been sent the files
            victim.kill()
            killed.append(not Path("far/results.json").exists())

        threading.Thread(target=sabotage).start()
        found = run_tournament(roster, scheduler=cluster.scheduler_address, out="far", **settings)
    assert killed == [True]
    assert untimed(found) == expected


def test_a_cluster_with_another_evaluate_package_and_a_late_worker():
    pytest.importorskip("distributed")
    Path("other/evaluate").mkdir(parents=True)
    Path("other/evaluate/__init__.py").touch()
    Path("other/cluster.py").write_text(HOSTILE_CLUSTER)
    cluster = subprocess.Popen([sys.executable, "other/cluster.py"], stdin=subprocess.PIPE)
    try:
        wait_until(Path("address").exists)
        roster, settings = ["td", "mcts:simulations=100"], {"games": 2000}
        address = Path("address").read_text()
        found = run_tournament(roster, scheduler=address, out="far", **settings)
    finally:
        cluster.communicate()
    assert int(Path("late").read_text()) > 0
    assert untimed(found) == untimed(run_tournament(roster, workers=1, **settings))


@pytest.fixture(scope="module")
def never_stopped(tmp_path_factory):
    out = str(tmp_path_factory.mktemp("whole"))
    return untimed(run_tournament(LONG_ROSTER, games=LONG_GAMES, workers=1, out=out))


@pytest.mark.parametrize("stop", ["ctrl-c", "kill", "kill a worker"])
def test_a_stopped_tournament_ends_the_same(stop, ptt, never_stopped):
    words = [*LONG_ROSTER, "--games", LONG_GAMES]
    process = start("tournament", *words, "--out", "cut", "--workers", 2)
    wait_until(lambda: any(Path("cut/parts").glob("*.npz")))
    family = psutil.Process(process.pid).children(recursive=True)
    if stop == "kill a worker":
        next(child for child in family if "LokyProcess" in " ".join(child.cmdline())).kill()
    else:
        process.send_signal(signal.SIGINT if stop == "ctrl-c" else signal.SIGKILL)
    errors = process.communicate()[1]
    assert process.returncode == {"ctrl-c": 130, "kill": -9, "kill a worker": 0}[stop]
    assert "Traceback" not in errors
    wait_until(lambda: all(not p.is_running() or p.status() == "zombie" for p in family))
    ptt("tournament", "--resume", "--out", "cut", "--workers", 1)
    assert stored("cut") == never_stopped


def test_a_new_agent_plays_only_its_own_pairings(ptt, played):
    common = ["--games", 100, "--workers", 1, "--grid", GRID_FILE, "--exact"]
    ptt("tournament", "td", "random", *common)
    played.clear()
    ptt("tournament", "sun", "--resume", "--workers", 1)
    assert played == {("sun", "td"), ("random", "sun"), ("optimal", "sun")}
    ptt("tournament", "sun", "random", "td", *common)
    assert stored("runs/tournament-1") == stored("runs/tournament-2")


@pytest.mark.parametrize("changed", ["noisy.py", "helper.py", "weights.npy", "run"])
def test_changed_agents_are_played_anew(changed, noisy, ptt, played, capsys):
    def train(episodes):
        ptt("train td", "--episodes", episodes, "--game", "classic", "--out", "run", "--force")

    train(100)
    roster, settings = (
        [noisy, "run", "random"],
        {"games": 8, "workers": 1, "regret": False, "out": "t"},
    )
    run_tournament(roster, **settings)
    if changed == "run":
        train(200)
    elif changed == "weights.npy":
        np.save("mine/weights.npy", np.ones(9))
    else:
        Path("mine", changed).write_text(Path("mine", changed).read_text() + "\n# edited")
    played.clear()
    run_tournament(roster, resume=True, **settings)
    label = "run" if changed == "run" else "noisy"
    assert f"{label} has changed" in capsys.readouterr().err
    assert len(played) == 2
    assert all(label in pair for pair in played)


def test_a_new_version_of_a_zoo_agent_is_played_anew(played, monkeypatch):
    run_tournament(["td", "sun", "random"], games=4, regret=False, workers=1, out="t")
    played.clear()
    monkeypatch.setattr("agents.sun.Sun.version", 2)
    run_tournament(resume=True, out="t", workers=1)
    assert played == {("random", "sun"), ("sun", "td")}


def test_resuming_from_python_keeps_the_roster_and_the_settings(played):
    def mine(position):
        return position.legal

    roster = {"a:b": "td", "mine": mine, "sun": "sun"}
    settings = {"workers": 1, "out": "t"}
    first = run_tournament(roster, game="classic", games=6, seed=3, **settings)
    played.clear()
    assert run_tournament(roster, resume=True, **settings).pairings == first.pairings
    assert not played
    joined = run_tournament({"a:b": "td", "new": "random"}, resume=True, **settings)
    assert {agent.name for agent in joined.agents} == {"a:b", "sun", "new"}
    assert played
    assert all("new" in pair for pair in played)


def test_a_challenger_meets_the_zoo_and_the_zoo_does_not_meet(played):
    def first_free(position):
        return position.legal.argmax()

    board = run_tournament(challenger=first_free, game="classic", games=4, workers=1, regret=False)
    assert len(played) == len(board.agents) - 1 > 10
    assert all("first_free" in pair for pair in played)


def test_grids_are_solved_once_and_only_if_needed(monkeypatch):
    from ptt_env.solver.backward import GraphSolver

    solved, solve = [], GraphSolver.solve
    monkeypatch.setattr(GraphSolver, "solve", lambda *a: solved.append(len(a[2])) or solve(*a))
    run_tournament(["td", "random", "sun"], games=100, workers=1, regret=False)
    assert not solved
    run_tournament(["td", "random", "sun"], games=100, workers=1)
    assert sum(solved) == 50


def test_exact_columns_equal_the_analysis():
    board = run_tournament(
        ["td", "random", "mcts:simulations=5"], games=4, grids=45, exact=True, workers=1
    )
    td, expected = (
        board.agents[[a["name"] for a in board.agents].index("td")],
        analyse("td", grids=45),
    )
    assert td["exact"]["regret"] == pytest.approx(expected.regret)
    assert td["exact"]["exploitability_margin"] == pytest.approx(expected.margins["exploitability"])
    (pairing,) = (pairing for pairing in board.pairings if "exact" in pairing)
    assert pairing["exact"]["win"] == pytest.approx(analyse("random", against="td", grids=45).win)


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/leaderboard*")), ids=lambda f: f.name)
def test_shipped_configs_run(file, ptt):
    words = ["random", "b=random", "--games", 4, "--no-exact", "--workers", 1, "--out", "t"]
    assert "rating" in ptt("tournament", "--config", file, *words)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["td", "td"], "two agents are named 'td'"),
        (["td"], "two agents or more"),
        (["--games", 5], "must be even"),
        (["td", "random", "--game", "ultimate"], "td does not play ultimate"),
        (["--game", "ultimate", "--exact"], "not solved"),
        (["--openings", 5], "at most 4"),
        (["--submissions", "nowhere"], "no such folder"),
    ],
)
def test_mistakes_store_nothing(words, cause, refused):
    assert cause in refused("tournament", *words)
    assert not Path("runs").exists()


def test_other_games_are_never_mixed_in(ptt, refused):
    ptt("tournament", "td", "random", "--games", 4, "--workers", 1)
    assert "started with seed = 0" in refused("tournament", "--resume", "--seed", 1)
    assert "started with openings = 0" in refused("tournament", "--resume", "--openings", 1)
    next(Path("runs/tournament-1/parts").iterdir()).write_bytes(b"PK")
    assert "is damaged" in refused("tournament", "--resume")
    with pytest.raises(PttError, match="did you mean 'workers'"):
        run_tournament(wrokers=4)
