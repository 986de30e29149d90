import re
import subprocess
from pathlib import Path

import pytest

from evaluate import analyse, run_tournament
from ptt_env import PttError, as_agent
from ptt_env.games import get_game
from ptt_env.grids.source import grids_for
from ptt_env.loading import subprocess_agent
from ptt_env.loading.registry import make_agent
from tests.support import PTT, hand_in, without_privileges

FINE = "def agent(position): return position.legal\n"
BROKEN = {
    "syntax": ("def agent(:", "errors", "fails to import: SyntaxError"),
    "imports": ("import nothing_of_that_name", "errors", "ModuleNotFoundError"),
    "misnamed": ("def play(position): pass", "errors", "nothing named 'agent'; it defines play"),
    "raises": ("def agent(position):\n    return 1 / 0", "errors", "zero (raises.py, line 2)"),
    "exits": ("def agent(position): exit(3)", "errors", "called exit(3)"),
    "asks": ("def agent(position): return input()", "errors", "cannot use input()"),
    "dies": ("import os\ndef agent(position): os._exit(7)", "errors", "status 7"),
    "killed": ("import os\ndef agent(position): os.kill(os.getpid(), 9)", "errors", "signal 9"),
    "hangs": ("def agent(position):\n    while True: pass", "timeouts", "more than 0.5 s to move"),
    "illegal": ("def agent(position): return 9", "illegal", "illegal action 9"),
}


def by_name(board):
    return {agent["name"]: agent for agent in board.agents}


def test_a_class_with_broken_submissions(monkeypatch):
    Path("class/team").mkdir(parents=True)
    for name, (code, _, _) in BROKEN.items():
        Path(f"class/{name}.py").write_text(code)
    Path("class/team/agent.py").write_text("import train, agents\nagent = train.agent")
    Path("class/team/train.py").write_text(FINE)
    Path("class/team/agents.py").touch()
    Path("class/_helper.py").write_text("raise ValueError")
    Path("class/optimal.py").write_text(FINE)
    started = []

    class Counted(subprocess_agent.Process):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            started.append(self)

    monkeypatch.setattr(subprocess_agent, "Process", Counted)
    found = by_name(run_tournament(submissions="class", games=8, move_time=0.5, workers=1))
    assert set(found) == {*BROKEN, "team", "optimal.py", "random", "optimal"}
    assert not found["team"]["reasons"]
    for name, (_, kind, reason) in BROKEN.items():
        assert found[name][kind] >= 3 * 8
        assert reason in found[name]["reasons"][0]
        assert found[name]["rank"] > 4
        assert found[name]["score"] == 0
    assert found["raises"]["regret"] == pytest.approx(0.5, abs=0.1)
    assert not any(process.end.alive for process in started)


def test_nobody_in_a_class_is_lost_unseen(ptt, refused):
    for name, code in {
        "ivy/my_agent.py": FINE,
        "ivy/notes.py": "",
        "omar.py": "from helpers import choose as agent",
        "helpers.py": "# for my agent\ndef choose(position): return position.legal",
        "late.py.txt": FINE,
        "max.ipynb": "{}",
        "bob.py": "def agent(:",
        "counts_from_1.py": "def agent(position): return int(position.rng.integers(8, 10))",
    }.items():
        Path("class", name).parent.mkdir(parents=True, exist_ok=True)
        Path("class", name).write_text(code)
    board = run_tournament(["random"], submissions="class", games=20, workers=1, regret=False)
    assert set(by_name(board)) == {"ivy", "omar", "bob", "counts_from_1", "random"}
    assert by_name(board)["bob"]["score"] == 0
    assert "no agent was found there: helpers.py, late.py.txt, max.ipynb" in str(board)
    assert "class/ivy is ready" in ptt("check", "class/ivy")
    assert "2 of 4 submissions are not ready" in refused("check", "--submissions", "class")


def test_two_broken_agents_alone_still_get_a_leaderboard():
    for name in "ab":
        Path(f"{name}.py").write_text("def agent(:")
    board = run_tournament(["a.py", "b.py"], games=4, workers=1)
    assert [agent["errors"] for agent in board.agents] == [2, 2]


def test_a_false_claim_to_be_exact_is_found():
    drawing = as_agent(lambda p: p.rng.choice(p.legal.nonzero()[0]), exact=True, name="drawing")
    with pytest.raises(PttError, match="answers the same board differently"):
        analyse(drawing, grids=1)
    board = run_tournament(["mcts"], challenger=drawing, games=4, grids=1, exact=True, workers=1)
    for note in ("drawing claims to be exact", "No exact figures for mcts", "met only drawing"):
        assert note in str(board)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("fail", "kind"),
    [("1 / 0", "errors"), ("os._exit(1)", "errors"), ("time.sleep(60)", "timeouts")],
)
def test_a_rare_failure_forfeits_only_its_game(fail, kind, batched):
    cursed = grids_for("test", get_game("probabilistic")).take(8, 1)
    Path("rare.py").write_text(
        "import os, time, numpy as np\nfrom ptt_env import as_agent\n"
        f"CURSED = np.array({cursed.ravel().tolist()}, np.float32)\n"
        f"@as_agent(batched={batched})\ndef agent(p):\n"
        "    seen = p.observation.reshape(-1, 9, 6)\n"
        "    if ((seen[..., 3:].reshape(-1, 27) == CURSED).all(1) & seen[..., 2].all(1)).any():\n"
        f"        {fail}\n    return p.legal\n"
    )
    board = run_tournament(["rare.py", "random"], games=40, move_time=0.7, regret=False, workers=1)
    assert by_name(board)["rare"][kind] in (1, 2)  # 2 if the opponent's opening draw was neutral


def test_slow_loading_has_its_own_allowance():
    Path("slow.py").write_text("import time\ntime.sleep(1)\n" + FINE)
    settings = {"games": 4, "move_time": 0.5, "workers": 1}
    assert not by_name(run_tournament(["slow.py", "random"], **settings))["slow"]["reasons"]
    hurried = by_name(run_tournament(["slow.py", "random"], load_time=0.5, **settings))
    assert hurried["slow"]["reasons"] == ["it took more than 0.5 s to load"]


def test_functions_by_label_and_exact_users_agents():
    weights = list(range(1, 10))
    mine = as_agent(lambda positions: positions.legal * weights, batched=True, exact=True)
    found = by_name(run_tournament({"mine": mine, "best": "optimal"}, games=4, grids=2, exact=True))
    assert found["mine"]["exact"]["regret"] == pytest.approx(analyse(mine, grids=2).regret)
    assert found["best"]["regret"] == 0


def test_check(ptt, refused):
    Path("fine.py").write_text(FINE, "utf-8-sig")
    assert "fine.py is ready" in ptt("check", "fine.py", "--game", "ultimate")
    for name in ("syntax", "raises", "dies"):
        Path(f"{name}.py").write_text(BROKEN[name][0])
        assert BROKEN[name][2] in refused("check", f"{name}.py")
    assert "fails to import" in refused("exact", "syntax.py")


def test_an_unreadable_submission_stops_nobody_else():
    Path("class").mkdir()
    for name in ("fine", "locked"):
        Path(f"class/{name}.py").write_text(FINE)
    Path("class/locked.py").chmod(0)
    words = ["tournament", "--submissions", "class", "--games", "4", "--workers", "1"]
    printed = subprocess.check_output([*without_privileges(), *PTT, *words], text=True)
    assert re.search("Not entered.*locked", printed)
    assert "forfeited" not in printed


READS_A_MODEL = """
import json
CELL = json.load(open("../models/w.json"))
def agent(position): return position.legal if CELL is None else CELL
"""


def test_a_changed_file_outside_the_agents_folder_has_its_games_played_again():
    hand_in(".", {"mine/agent.py": READS_A_MODEL, "models/w.json": "null"})
    first = run_tournament(["mine", "random"], games=4, workers=1, regret=False, out="t")
    assert by_name(first)["mine"]["illegal"] == 0
    Path("models/w.json").write_text("99")
    assert by_name(run_tournament(resume=True, out="t", workers=1))["mine"]["illegal"] > 0


def test_so_has_one_that_the_agent_first_reads_after_its_trial():
    grid = grids_for("test", get_game("probabilistic")).take(0, 1)
    code = (
        f"import json, numpy as np\nGRID = np.array({grid.ravel().tolist()}, np.float32)\n"
        "def agent(position):\n"
        "    if (position.observation.reshape(9, 6)[:, 3:].ravel() == GRID).all():\n"
        "        return json.load(open('../late.json')) or position.legal\n"
        "    return position.legal"
    )
    hand_in(".", {"mine/agent.py": code, "late.json": "null"})
    run_tournament(["mine", "random"], games=4, workers=1, regret=False, out="t")
    parts = set(Path("t/parts").iterdir())
    assert by_name(run_tournament(resume=True, out="t", workers=1))["mine"]["illegal"] == 0
    assert set(Path("t/parts").iterdir()) == parts
    Path("late.json").write_text("99")
    assert by_name(run_tournament(resume=True, out="t", workers=1))["mine"]["illegal"] > 0


def test_which_files_count_as_an_agents():
    code = (
        "import json, os\n"
        "for name in ('../w.dat', '../.cache/fonts', os.__file__, '/proc/self/stat'): open(name)\n"
        "open('../own.part', 'w').close()\nos.replace('../own.part', '../own.txt')\n"
        "open('../own.txt')\n"
    )
    hand_in(".", {"mine/agent.py": code + FINE, "w.dat": "", ".cache/fonts": ""})
    assert {file.name for file in make_agent("mine").files} == {"agent.py", "w.dat"}


def test_on_a_cluster_an_agent_has_its_files_or_is_refused():
    distributed = pytest.importorskip("distributed")
    after_its_trial = "import os\nif 'ptt-' in os.getcwd(): open('late.txt')\n" + FINE
    hand_in(".", {"mine/agent.py": READS_A_MODEL, "models/w.json": "null"})
    hand_in("late", {"agent.py": after_its_trial, "late.txt": ""})
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, processes=True, **options) as cluster:
        settings = {"games": 4, "regret": False, "scheduler": cluster.scheduler_address}
        assert not by_name(run_tournament(["mine", "random"], **settings))["mine"]["reasons"]
        with pytest.raises(PttError, match=r"late lacks a file on a worker.*late\.txt"):
            run_tournament(["late", "random"], **settings)


def test_a_worker_that_does_not_see_an_agents_files_refuses_it():
    hand_in(".", {"mine/agent.py": READS_A_MODEL, "models/w.json": "null"})
    player = make_agent("mine")
    player.close()
    player.pack(for_cluster=True)
    Path("models/w.json").unlink()
    with player.unpacked(), pytest.raises(PttError, match=r"w\.json is missing or differs"):
        player.load()
