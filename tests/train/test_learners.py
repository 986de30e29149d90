"""`ptt bench` takes a lab's real learner, and ranks only what learns."""

import contextlib
import functools
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from evaluate.arena.submissions.agent_files import find_agent
from evaluate.arena.submissions.one_submission import files_in
from evaluate.scoreboard.entries import RunResult
from evaluate.scoreboard.mending import mending_command
from evaluate.scoreboard.ranks import Obstacle, obstacle
from ptt_env import PttError
from ptt_env.bench.options import all_options, read_options
from tests.support import hand_in, wait_until
from tests.train.one_run import NO_CONTROL, ONE_RUN
from train.bench import bench, running
from train.bench.config import Config
from train.bench.learners import as_learner

pytestmark = pytest.mark.usefixtures("learners")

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


def test_a_labs_learner_from_its_options_to_its_kept_agent(ptt, refused, monkeypatch):
    hand_in(".", LAB)
    monkeypatch.setenv("PYTHONPATH", "lab/src")  # relative, as labs type it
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
    loader = Path("e/logs/budget-200-seed-0/ptt_agent.py")
    loader.write_text(loader.read_text().replace(sys.implementation.cache_tag, "cpython-27"))
    assert "needs the Python that trained it" in refused("exact", "e")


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


@pytest.mark.parametrize(
    ("parameter", "text", "value"),
    [
        ("x: int | None = None", "1e3", 1000),
        ("x: 'Optional[str]' = None", "1", "1"),
        ("x: float | None = 0.5", "none", None),
        ("x=Path('a')", "b", Path("b")),
        ("x: Path", "b", Path("b")),
        ("x: tuple[int, ...] = ()", "(1,2)", (1, 2)),
    ],
)
def test_an_option_may_be_optional_or_a_path(parameter, text, value):
    names = {"Path": Path}
    exec(f"def learn(task, {parameter}): pass", names)
    assert repr(read_options(names["learn"], {"x": text})["x"]) == repr(value)


def test_a_trainer_keeps_the_options_that_follow_an_opponents_own():
    Path("foe.py").write_text("agent = lambda position: position.legal.argmax()")
    learner = as_learner("td:opponent=foe.py:epsilon=0.5,alpha=0.25", Config(game="classic"))
    assert (learner.options["opponent"], learner.options["alpha"]) == ("foe.py:epsilon=0.5", 0.25)


PACKAGE = {
    "lab/pkg/__init__.py": "",
    "lab/pkg/registry.py": "NETS = []",
    "lab/pkg/nets.py": "from pkg.registry import NETS\nNETS.append(1)",
    "lab/pkg/algos/__init__.py": "",
    "lab/pkg/algos/agent.py": "agent = lambda position: position.legal.argmax()",
    "lab/pkg/algos/notes.txt": "",
    "lab/pkg/algos/mine.py": """
import threading
from pathlib import Path
from .. import nets
from ..registry import NETS
from .agent import agent

def learn(task, data=Path(__file__).parents[1] / "data"):
    assert NETS == [1]
    task.record(agent)
    for _ in range(2):
        threading.Thread(target=task.record, args=[agent]).start()
    return lambda position: 8 - position.legal[::-1].argmax()
""",
}


def test_a_learner_in_a_package_from_its_entry_to_its_report(ptt, refused, monkeypatch):
    hand_in(".", PACKAGE)
    Path("lab/private").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(Path("lab/private").resolve()))
    algos = Path("lab/pkg/algos").resolve()
    entry = bench(algos / "mine.py", include=[str(algos / "notes.txt")], **NO_CONTROL).entry
    assert (entry.options, entry.import_path) == ({"data": "../data"}, ["."])
    assert str(Path.cwd()) not in Path("e/entry.json").read_text()
    assert bench(algos / "mine.py", resume=True, out="e").entry.runs == entry.runs

    words = ("report", "e", "--references", "random", "--json")
    assert "it plays classic" in refused(*words)
    (details,) = json.loads(ptt(*words, "--game", "classic"))["details"].values()
    assert details["curve"][0] == entry.runs[0].curve[0]

    run = "logs/budget-200-seed-0"
    shutil.copytree(f"e/{run}", "e/logs/budget-100-seed-0")
    for folder in ("e", f"e/{run}"):
        Path(folder, "logs/agent.py").parent.mkdir(exist_ok=True)
        Path(folder, "logs/agent.py").write_text("agent = None")
        assert find_agent(files_in(Path(folder), folder), None) == (f"e/{run}/ptt_agent.py", [])

    shutil.rmtree(f"e/{run}/pkg/algos")  # a cluster is sent only the files that an agent reads
    assert ptt("exact", "e", "--game", "classic")


def test_an_answer_that_was_not_learned_fails_its_control():
    entry = bench("knows_the_answer.py", **ONE_RUN).entry
    assert entry.control == entry.runs[0].regret < entry.random / 2
    assert "its control" in obstacle(entry, 200).reason

    # With next to no samples any learner plays badly, so a control there would show nothing.
    entry.config["budgets"] = [1, 200]
    entry.runs.insert(0, RunResult(entry.runs[0], budget=1, regret=entry.random))
    entry.control = None
    assert running._missing(entry) == [(200, 0, True)]
    entry.control = 1.5 * entry.runs[1].regret
    assert f"needs {2 * entry.runs[1].regret:.4f}" in obstacle(entry, 200).reason


def test_the_rules_the_solver_and_a_test_set_are_noticed():
    entry = bench("reads_the_model.py", **NO_CONTROL).entry
    assert entry.uses == ["rules", "solver", "test sets"]
    found = obstacle(entry, 200)
    assert "test sets" in found.reason
    assert mending_command(entry, Path("e"), found).endswith("--track model-based --budgets 200")


USES_A_POOL = """
import multiprocessing, subprocess, sys
from ptt_env import sample_grids

def peek():
    sample_grids(1, "benchmark")

def learn(task):
    child = multiprocessing.get_context("fork").Process(target=peek)
    child.start()
    child.join()
    subprocess.run([sys.executable, "-c", "import agents"], check=True)
    return lambda position: position.legal.argmax()
"""


def test_what_a_child_uses_is_noticed():
    Path("mine.py").write_text(USES_A_POOL)
    assert bench("mine.py", **NO_CONTROL).entry.uses == ["test sets", "zoo"]


@pytest.mark.parametrize("has_its_logs", [True, False])
def test_the_mending_commands_work_as_printed_from_any_folder(has_its_logs, ptt, monkeypatch):
    learner = (
        "def learn(task, cell=0):\n    open('conf/a.txt')\n    return lambda p: p.legal.argmax()"
    )
    hand_in("my lab", {"mine.py": learner, "conf/a.txt": ""})
    monkeypatch.chdir("my lab")
    entry = bench("ours=mine.py:cell=1", include=["conf"], **NO_CONTROL).entry
    monkeypatch.chdir("..")
    if not has_its_logs:  # as in a clone
        shutil.rmtree("my lab/e/logs")
    folder = Path("my lab/e")

    def mended(found):
        *moves, words = map(shlex.split, mending_command(entry, folder, found).split(" && "))
        with contextlib.chdir(moves[0][1] if moves else "."):
            return json.loads(ptt(*words[1:], "--seeds", 1, "--json"))

    afresh = mended(Obstacle("", "", "solver-assisted"))
    resumed = mended(Obstacle("", ""))
    assert [run["seed"] for run in resumed["runs"]] == [0, 1]
    assert (afresh["track"], afresh["fingerprint"]) == ("solver-assisted", entry.fingerprint)
    assert resumed["learner"] == afresh["learner"] == "ours"


def test_shifts_are_not_promised_for_runs_that_are_finished():
    Path("mine.py").write_text("learn = lambda task: lambda position: position.legal.argmax()")
    bench("mine.py", **NO_CONTROL)
    with pytest.raises(PttError, match="cannot resume: its runs were measured without shifts"):
        bench("mine.py", shifts=True, resume=True, out="e")


SPAWNS = """
import subprocess, sys

def learn(task):
    code = "import ptt_env, gymnasium; gymnasium.make('ptt/TicTacToe-v1')"
    raise ValueError(subprocess.run([sys.executable, "-c", code], capture_output=True).stderr[-99:])
"""
WAITS = """
import multiprocessing

def learn(task):
    fork, env = multiprocessing.get_context("fork"), task.make()
    queue = fork.Queue()
    env.reset()
    fork.Process(target=lambda: queue.put(env.step(0))).start()
    queue.get(timeout=30)  # most would wait for ever
"""


@pytest.mark.parametrize("name", ["forked_workers", "spawns", "waits"])
def test_samples_in_other_processes_are_refused(name):
    hand_in(".", {"spawns.py": SPAWNS, "waits.py": WAITS})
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
