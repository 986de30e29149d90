"""`ptt bench`, from a learner to its entry."""

import functools
import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from evaluate import Tracker, analyse
from ptt_env import PttError
from ptt_env.bench.tasks import Task
from tests.support import ROOT, start, wait_until
from train import ppo, td, td_net
from train.bench import bench

# It learns each cell's mean reward. What goes wrong is chosen by the seed.
LEARNER = '''"""Learns which cell pays.

More words.
"""
import os, time
import numpy as np
from ptt_env import as_agent

def learn(task):
    from helper import MOVES
    print("training", task.seed)
    envs, worth = task.make_vec(MOVES, autoreset_mode="SameStep"), np.loadtxt("prior.txt")
    envs.reset()
    while task.samples + MOVES <= task.budget or task.seed == 11:
        actions = (np.random.random((MOVES, 9)) * envs.action_masks()).argmax(axis=1)
        np.add.at(worth, actions, envs.step(actions)[1])
    while task.seed == 1 and os.path.exists(HOLD):
        time.sleep(0.01)
    if task.seed == 12:
        np.ones(2) @ np.ones(3)
    if task.seed == 13:
        try:
            task.make(opponent="optimal")
        except ValueError:
            pass
    if task.seed == 14:
        os._exit(3)
    if task.seed == 15:
        import agents
        agents.make("td")
    if task.seed == 16:
        return lambda position: position.rng.choice(position.legal.nonzero()[0])
    if task.seed == 17:
        __import__("gymnasium").make("ptt/TicTacToe-v1")
    assert not os.path.exists("worth.npy") and not os.path.exists(".env")
    np.save("worth.npy", worth)
    return as_agent(lambda p: np.where(p.legal, worth, -np.inf).argmax(axis=1), batched=True)
'''
QUICK = ("--include", "prior.txt", "--budgets", 500, "--no-shifts", "--quiet")


@pytest.fixture
def mine():
    """Its file has the name of a package of ours, which must not matter."""
    Path("work").mkdir()
    Path("work/train.py").write_text(LEARNER.replace("HOLD", repr(str(Path("hold").absolute()))))
    Path("work/helper.py").write_text("MOVES = 50\n")
    Path("work/.env").touch()
    np.savetxt("work/prior.txt", np.arange(9) / 100)
    return "mine=work/train.py"


def untimed(folder):
    entry = json.loads(Path(folder, "entry.json").read_text())
    runs = [{key: run[key] for key in run if "seconds" not in key} for run in entry["runs"]]
    return entry | {"runs": runs}


def test_an_entry_holds_the_true_figures_and_its_files_prove_it(ptt, refused, mine):
    words = ("--include", "work/prior.txt", "--budgets", 200, "1e3", "--seeds", 0, "--out", "e")
    printed = ptt("bench", mine, *words)
    entry = untimed("e")
    assert (entry["learner"], entry["track"]) == ("mine", "model-free")
    assert (entry["description"], entry["uses"]) == ("Learns which cell pays.", [])
    assert [(run["samples"], "shifts" in run) for run in entry["runs"]] == [(200, 0), (1000, 1)]
    assert f"{entry['runs'][1]['regret']:.4f}" in printed
    assert Path("e/logs/budget-200-seed-0.log").read_text() == "training 0\n"
    assert sorted(entry["files"]) == ["helper.py", "prior.txt", "train.py"]

    worth = np.load("e/logs/budget-200-seed-0/worth.npy")
    found = analyse(
        lambda position: np.where(position.legal, worth, -np.inf).argmax(),
        declare_exact=True,
        exploitability=False,
    )
    assert (entry["runs"][0]["regret"], False) == (pytest.approx(found.regret), found.estimated)

    shutil.rmtree("work")
    assert "They agree." in ptt("bench", "--verify", "e")
    entry["runs"] = json.loads(Path("e/entry.json").read_text())["runs"]
    entry["runs"][1]["regret"] /= 2
    Path("e/entry.json").write_text(json.dumps(entry))
    with pytest.raises(SystemExit) as stop:
        ptt("bench", "--verify", "e/entry.json")
    assert stop.value.code == 1
    Path("e/learner/helper.py").write_text("MOVES = 20\n")
    assert "helper.py is not the file that made this entry" in refused("bench", "--verify", "e")


def test_a_run_that_goes_wrong_fails_alone_with_the_learners_line(ptt, mine, capsys):
    with pytest.raises(SystemExit) as stop:
        ptt("bench", mine, *QUICK, "--seeds", *range(11, 18), "--track=model-based", "--out", "e")
    assert stop.value.code == 2
    assert "5 of 7 runs failed" in capsys.readouterr().err
    entry = untimed("e")
    budget, crash, track, exit, uncounted = (failure["reason"] for failure in entry["failures"])
    assert "may pass by 2% (train.py, line 16" in budget
    assert "ValueError" in crash and "train.py, line 20" in crash
    assert "optimal needs the track solver-assisted" in track and "train.py, line 23" in track
    assert "would not be counted" in uncounted
    assert exit == "its process ended with status 3 in training"
    assert [run["estimated"] for run in entry["runs"]] == [False, True]
    assert entry["runs"][1]["regret"] == pytest.approx(0.258, abs=0.015)  # that of `random`
    assert "uses ptt's zoo" in ptt("scoreboard", "e")


def test_the_entry_is_the_same_by_any_workers_and_after_a_kill(ptt, refused, mine):
    words = (mine, *QUICK, "--track", "model-based", "--seeds", 1, 2)
    assert "only 2 of 5 seeds" in ptt("bench", *words, "--workers", 1, "--out", "one")
    assert len({run["regret"] for run in untimed("one")["runs"]}) == 2

    Path("hold").touch()
    process = start("bench", *words, "--workers", 2, "--out", "cut")
    wait_until(lambda: Path("cut/entry.json").exists() and untimed("cut")["runs"])
    process.kill()
    process.communicate()
    Path("hold").unlink()
    shutil.rmtree("cut/logs/budget-500-seed-2")
    ptt("bench", "--resume", "--out", "cut", "--seeds", 2)  # which drops no seed
    assert untimed("cut") == untimed("one")
    assert not Path("cut/logs/budget-500-seed-2").exists()  # it was not run again

    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **place) as cluster:
        ptt("bench", *words, "--scheduler", cluster.scheduler_address, "--out", "far")
    assert untimed("far") == untimed("one")

    Path("work/helper.py").write_text("MOVES = 20\n")
    assert "its learner has changed" in refused("bench", "--resume", "--out", "one", "--seeds", 3)
    assert untimed("far") == untimed("one")


def test_a_function_is_benched_from_python():
    def learn(task, rate=1.0):
        """Learns nothing."""
        return None if task.seed else lambda position: position.legal.argmax()

    settings = {"game": "classic", "budgets": 10, "track": "model-based", "quiet": True}
    benched = bench(functools.partial(learn, rate=0.5), seeds=[0], **settings)
    assert benched.entry.description == "Learns nothing."
    assert (benched.entry.learner, benched.entry.options) == ("learn:rate=0.5", {"rate": 0.5})
    assert f"| {benched.entry.runs[0].regret:.4f}" in benched._repr_markdown_()
    with pytest.raises(PttError, match="it must return the agent"):
        bench(learn, seeds=[1], **settings)


def test_validation_figures_are_on_other_grids_and_are_kept_apart(ptt):
    words = ("td", "--budgets", 1e5, "--seeds", 0, "--no-shifts", "--json", "--out")
    tuned, tested = (json.loads(ptt("bench", *words, *w)) for w in (["a", "--validation"], ["b"]))
    assert tuned["runs"][0]["regret"] != tested["runs"][0]["regret"]
    rows = json.loads(ptt("scoreboard", "a", "b", "--json"))
    assert [(row["game"], row["learner"]) for row in rows] == [
        ("probabilistic", "td (b)"),
        ("probabilistic (validation grids)", "td (a)"),
    ]


@pytest.mark.parametrize("name", ["dqn", "sb3_ppo"])
def test_the_examples_learn(name):
    pytest.importorskip("torch").set_num_threads(1)
    pytest.importorskip("sb3_contrib")
    task = Task("probabilistic", 0, {"dqn": 2500, "sb3_ppo": 30_000}[name], "model-free")
    agent = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["learn"](task)
    assert 0.9 * task.budget < task.samples <= 1.02 * task.budget
    assert Tracker().record(0, agent)["regret"] < Tracker().record(0, "random")["regret"] - 0.02


def test_our_trainer_gets_its_track_and_its_budget(ptt):
    words = ("td:features=odds", "--budgets", "1e4", "--seeds", 0, "--no-shifts", "--json")
    entry = json.loads(ptt("bench", *words))
    assert (entry["track"], entry["uses"], entry["files"]) == ("model-based", [], {})
    assert 10_000 <= entry["runs"][0]["samples"] < 10_030
    assert entry["runs"][0]["regret"] < 0.1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a learner"),
        (["sun"], "is not a learner"),
        (["td", "--track", "model-free"], "needs the track model-based"),
        (["td:opponent=sun", "--track", "model-based"], "needs the track solver-assisted"),
        (["td:grid=benchmark"], "never trained on"),
        (["td:episodes=5"], "itself sets episodes"),
        (["td", "--include", "conf"], "td has none"),
        ([ROOT / "examples/dqn.py", "--include", "conf"], "no such file or folder"),
        ([ROOT / "examples/dqn.py", "--include", "."], "could be"),
        (["td:alfa=1"], "did you mean 'alpha'"),
        (["td-net", "--game", "ultimate"], "not solved"),
        (["--verify", "e", "--seeds", 1], "leave out seeds"),
    ],
)
def test_mistakes_store_nothing(words, cause, refused):
    assert cause in refused("bench", *words)
    assert not Path("runs").exists()


TRAINERS = {
    "td": (td, {}),
    "td against random": (td, {"opponent": "random"}),
    "td with odds": (td, {"features": "odds"}),
    "td-net": (td_net, {"width": 8, "round": 900}),
    "ppo": (ppo, {"envs": 32, "rollout": 4, "batch": 128, "network": "mlp", "width": 8}),
}


@pytest.mark.parametrize("name", TRAINERS)
def test_trainers_count_their_moves_and_stop_at_a_number_of_them(name):
    module, settings = TRAINERS[name]
    if module is not td:
        pytest.importorskip("sb3_contrib")
    # On a row of two cells without odds, each side moves once in every game.
    trainer = module.Config(game="classic-1x2-2", samples=2570, **settings).trainer()
    while not trainer.is_finished:
        trainer.advance(trainer.next_measurement())
    moves = trainer.done * (1 if "opponent" in settings else 2)
    assert abs(trainer.samples - moves) <= (32 if name == "ppo" else 0)
    assert 2570 - 256 * (name == "ppo") <= trainer.samples <= 2570


def test_a_run_by_samples_resumes_to_the_weights_of_one_that_never_stopped(ptt, refused):
    words = ("train td", "--game", "classic", "--quiet", "--out")
    ptt(*words, "whole", "--samples", 30_000)
    ptt(*words, "cut", "--samples", 12_345)
    ptt(*words, "cut", "--resume", "--samples", 30_000)
    whole, cut = (json.loads(Path(f"{name}/run.json").read_text()) for name in ("whole", "cut"))
    assert (cut["done"], cut["samples"]) == (whole["done"], whole["samples"])
    assert (np.load("cut/weights.npz")["values"] == np.load("whole/weights.npz")["values"]).all()
    assert Path("cut/curve.csv").read_text().endswith(f",{cut['samples']}\n")
    assert "already trained for 30,0" in refused(*words, "cut", "--resume", "--samples", 99)
    ptt(*words, "cut", "--resume", "--episodes", 5000)
    assert json.loads(Path("cut/run.json").read_text())["done"] == 5000
