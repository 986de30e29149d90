"""`ptt bench` takes a lab's real learner, loses nothing of it, and ranks only what learns."""

import errno
import functools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest

from evaluate.scoreboard.ranks import obstacle
from ptt_env import PttError
from ptt_env.bench.options import all_options
from ptt_support import storage
from ptt_support.executors import run_tasks
from tests.support import DATA, hand_in, wait_until
from train.bench import bench, homes, running

ONE_RUN = {"budgets": 200, "seeds": 0, "shifts": False, "quiet": True, "out": "e"}
NO_CONTROL = ONE_RUN | {"game": "classic", "track": "model-based"}

LAB = {
    "lab/runs/learner.py": """
import sys
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))
import numpy as np
from worth import Worth

def learn(task, envs=50, record=False):
    from shared.draws import pick
    assert not Path("wandb_key.txt").exists()
    games, agent = task.make_vec(envs, autoreset_mode="SameStep"), Worth()
    games.reset()
    while task.samples + envs <= task.budget:
        actions = pick(games.action_masks())
        np.add.at(agent.worth, actions, games.step(actions)[1])
        if record:
            task.record(agent)
    return agent
""",
    "lab/runs/wandb_key.txt": "secret",
    "lab/lib/worth.py": """
import numpy as np
from ptt_env import Agent

class Worth(Agent):
    exact = True

    def __init__(self):
        self.worth = np.arange(9) / 100

    def policy(self, positions, rng):
        return np.eye(9)[np.where(positions.legal, self.worth, -np.inf).argmax(axis=1)]
""",
    "lab/lib/unused.py": "",
    "lab/src/shared/__init__.py": "",
    "lab/src/shared/draws.py": """
import numpy as np

def pick(masks):
    return (np.random.random(masks.shape) * masks).argmax(axis=1)
""",
}


@pytest.fixture(autouse=True)
def learners(in_scratch_folder, monkeypatch):
    """The worker is this process, which is quicker. Each run still has a process of its own."""
    shutil.copytree(DATA / "learners", ".", dirs_exist_ok=True)
    monkeypatch.setattr(running, "run_tasks", lambda run, tasks, *_, **__: run_tasks(run, tasks, 1))


def test_a_labs_learner_from_its_options_to_its_kept_agent(ptt, refused, monkeypatch):
    hand_in(".", LAB)
    monkeypatch.setenv("PYTHONPATH", str(Path("lab/src").resolve()))
    settings = ONE_RUN | {"track": "model-based", "validation": True}
    entry = bench("lab/runs/learner.py:envs=1e2,record=true", **settings).entry
    assert entry.learner == "learner:envs=1e2,record=true"
    assert entry.options == {"envs": 100, "record": True}
    assert [*entry.files] == [
        "lib/worth.py",
        "runs/learner.py",
        "src/shared/__init__.py",
        "src/shared/draws.py",
    ]
    (run,) = entry.runs
    assert [point.samples for point in run.curve] == [100, 200]
    by_grid = np.load("e/regrets.npz")["budget-200-seed-0/validation"]
    assert (by_grid.mean(), by_grid[:100].mean()) == pytest.approx(
        (run.regret, run.curve[-1].regret)
    )
    unrecorded = bench("lab/runs/learner.py:envs=100", **settings | {"out": "plain"}).entry
    assert (unrecorded.runs[0].regret, unrecorded.uses, entry.uses) == (run.regret, [], [])

    monkeypatch.chdir("lab")
    assert len(json.loads(ptt("bench", "--resume", "--out", "../e", "--json"))["runs"]) == 1
    Path("src/shared/draws.py").write_text("")
    assert "its learner has changed" in refused("bench", "--resume", "--out", "../e")

    monkeypatch.chdir("..")
    shutil.rmtree("lab")
    assert "They agree." in ptt("bench", "--verify", "plain")
    kept = json.loads(ptt("exact", "e", "--grids", 30, "--no-exploitability", "--json"))
    assert (kept[0]["agent"], kept[0]["estimated"]) == ("e", False)


def test_options_take_the_types_that_the_learner_expects():
    def learn(task, steps: int, rate=1e-3, decay=0, on=True, name="a", sizes=(8,), act=abs, **more):
        pass

    texts = {"steps": "1e3", "decay": ".5", "on": "false", "name": "1", "sizes": "(4,4)", "x": "2"}
    assert all_options(functools.partial(learn, rate=0.1), texts) == {
        "steps": 1000,
        "rate": 0.1,
        "decay": 0.5,
        "on": False,
        "name": "1",
        "sizes": [4, 4],
        "act": "abs",
        "x": 2,
    }
    for wrong, cause in [({}, "steps has no default"), ({"steps": "1.5"}, "a whole number")]:
        with pytest.raises(PttError, match=cause):
            all_options(learn, wrong)
    with pytest.raises(PttError, match="did you mean 'rate'"):
        all_options(lambda task, rate=1: None, {"rat": "2"})


def test_an_answer_that_was_not_learned_fails_its_control():
    entry = bench("knows_the_answer.py", **ONE_RUN).entry
    assert entry.control == entry.runs[0].regret < entry.random / 2
    assert "its control" in obstacle(entry, 200).reason


def test_the_rules_the_solver_and_a_test_set_are_noticed():
    entry = bench("reads_the_model.py", **NO_CONTROL).entry
    assert entry.uses == ["rules", "solver", "test sets"]
    assert "test sets" in obstacle(entry, 200).reason


SPAWNS = """
import subprocess, sys

def learn(task):
    code = "import ptt_env, gymnasium; gymnasium.make('ptt/TicTacToe-v1')"
    raise ValueError(subprocess.run([sys.executable, "-c", code], capture_output=True).stderr[-99:])
"""


@pytest.mark.parametrize("name", ["forked_workers", "spawns"])
def test_samples_in_other_processes_are_refused(name):
    Path("spawns.py").write_text(SPAWNS)
    with pytest.raises(PttError, match="not be counted"):
        bench(f"{name}.py", **NO_CONTROL | {"budgets": 10**6})


def test_a_learner_that_dies_takes_its_child_with_it():
    def in_its_folder():
        folders = (each.info["cwd"] or "" for each in psutil.process_iter(["cwd"]))
        return any(folder.startswith(str(Path("e").resolve())) for folder in folders)

    code = Path("killed_with_a_child.py").read_text()
    Path("dies.py").write_text(code.replace("90", "9000"))
    with pytest.raises(PttError, match="killed by signal 9 in training"):
        bench("dies.py", **NO_CONTROL)
    wait_until(lambda: not in_its_folder())


def test_files_that_are_found_at_run_time_must_be_included():
    with pytest.raises(PttError, match=r"'conf/low.json'.*--include"):
        bench("several_files/learner.py", **NO_CONTROL)
    hand_in("several_files", {"conf/.env": "secret"})
    entry = bench("several_files/learner.py", include=["conf", "algo"], resume=True, out="e").entry
    assert [*entry.files] == ["algo/lowest.py", "conf/low.json", "learner.py"]
    assert Path("e/logs/budget-200-seed-0.attempt-1/learner.py").exists()


def test_code_that_is_found_at_run_time_outside_is_refused(monkeypatch):
    hand_in(".", {"far/away.py": "", "near/mine.py": "learn = lambda task: __import__('away')"})
    monkeypatch.setenv("PYTHONPATH", str(Path("far").resolve()))
    with pytest.raises(PttError, match=r"away\.py by a computed name"):
        bench("near/mine.py", **NO_CONTROL)


@pytest.mark.parametrize("shares_the_disk", [True, False])
def test_all_that_a_run_writes_is_kept(shares_the_disk, monkeypatch):
    if not shares_the_disk:
        reach = homes.reach
        monkeypatch.setattr(
            "train.bench.measuring.reach", lambda _, parcel: reach(Path("nowhere"), parcel)
        )
    assert [*bench("stale_weights/learner.py", **NO_CONTROL).entry.files] == ["learner.py"]
    for name in ("weights.txt", ".checkpoints/best.txt", "output.log"):
        assert Path("e/logs/budget-200-seed-0", name).read_text() == "trained"


def test_a_file_that_is_too_large_to_send_stays_on_its_worker(monkeypatch):
    monkeypatch.setattr(homes, "MOST_SENT", 5)
    parcel = homes.Parcel()
    with homes.reach(Path("nowhere"), parcel) as logs:
        hand_in(logs, {"small": "1234", "large": "123456"})
    assert parcel.files == {"small": b"1234"}
    assert Path(parcel.left_at.partition(":")[2], "large").read_text() == "123456"
    shutil.rmtree(logs)


def test_a_full_disk_does_not_lose_a_finished_run(monkeypatch):
    def fsync(_):
        if Path("e/logs/budget-200-seed-0/weights.txt").exists() and Path("e/.spare").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(storage.os, "fsync", fsync)
    with pytest.warns(match="not kept"), pytest.raises(PttError, match=r"No space.*--resume"):
        bench("stale_weights/learner.py", **NO_CONTROL)
    assert len(json.loads(Path("e/entry.json").read_text())["runs"]) == 1
