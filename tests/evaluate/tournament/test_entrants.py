"""Ordinary students' code gets right figures, and changes nobody else's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evaluate import run_tournament
from ptt_env.loading.process import LOG_LIMIT
from tests.support import DATA, start, wait_until

FINE = "def agent(position): return position.legal\n"
QUICK = {"games": 8, "workers": 1, "regret": False}
# It plays as the lowest free cell would only if it sees whole games in order, each after a reset.
IN_ORDER = """
class Counter:
    def reset(self):
        self.marks, self.grid = 0, None

    def move(self, position):
        marks = abs(position.board).sum()
        assert self.marks <= marks <= self.marks + 2
        assert self.grid is None or (self.grid == position.grid).all()
        self.marks, self.grid = marks, position.grid
        return position.legal.argmax()

agent = Counter().move
"""
REMEMBERING = {
    "a counter": "n = [0]\ndef agent(p):\n    n[0] += 1\n    return p.legal.nonzero()[0][n[0] % p.legal.sum()]",  # noqa: E501
    "a rare draw": "import random\ndice = random.Random(1)\ndef agent(p):\n    return p.legal.argmax() if dice.random() > 1e-9 else 0",  # noqa: E501
    "first answers": "seen = {}\ndef agent(p):\n    return seen.setdefault(p.board.tobytes(), p.legal * p.rng.random(9))",  # noqa: E501
}


@pytest.fixture(autouse=True)
def entrants(in_scratch_folder):
    shutil.copytree(DATA / "entrants", ".", dirs_exist_ok=True)


def row(board, name):
    return next(agent for agent in board.agents if agent.name == name)


def test_illegal_moves_forfeit_whatever_is_done_to_the_mask():
    Path("subclass.py").write_text(
        "import numpy as np, ptt_env\nclass agent(ptt_env.Agent):\n"
        "    def policy(self, positions, rng):\n"
        "        positions.legal[:] = True\n        return np.eye(9)[[4] * len(positions)]\n"
    )
    board = run_tournament(["edits_the_mask.py", "subclass.py", "optimal"], games=40, workers=1)
    for name in ("edits_the_mask", "subclass"):
        assert row(board, name).illegal > 20
        assert "illegal action" in row(board, name).reasons[0]
    assert (board.agents[0].name, board.agents[0].reasons) == ("optimal", [])


def test_workers_and_other_entrants_do_not_change_an_agent_with_its_own_generator():
    def against_random(*others, workers):
        roster = ["own_generator.py", "random", *others]
        board = run_tournament(roster, **QUICK | {"games": 104, "workers": workers})
        assert "own_generator keeps memory" in str(board).replace("\\", "")
        return next(p for p in board.pairings if (p.a, p.b) == ("own_generator", "random"))

    assert against_random(workers=2) == against_random("optimal", workers=1)


def test_an_agent_with_a_reset_sees_one_game_at_a_time():
    Path("counter.py").write_text(IN_ORDER)
    found = row(run_tournament(["counter.py", "random"], **QUICK), "counter")
    assert (found.reasons, len(found.cautions)) == ([], 1)


@pytest.mark.parametrize("kind", REMEMBERING)
def test_check_notices_memory(kind, ptt):
    Path("mine.py").write_text(REMEMBERING[kind])
    assert "keeps memory" in ptt("check", "mine.py")


def test_check_tells_training_at_import_from_memory_and_a_cache_from_both(ptt):
    Path("trains.py").write_text(
        "import numpy as np\nW = np.random.default_rng().random(9)\n"
        "def agent(p): return p.legal * W"
    )
    printed = ptt("check", "trains.py")
    assert "differently each time it is loaded" in printed
    assert "ready" not in printed and "memory" not in printed
    Path("cache.py").write_text(
        "seen = {}\ndef agent(p): return seen.setdefault(p.board.tobytes(), p.legal)"
    )
    first, second = (ptt("check", "cache.py", "--seed", seed).split(", at")[0] for seed in (0, 1))
    assert "is ready" in first and "memory" not in first
    assert first != second


def test_a_pickle_and_a_package_load():
    subprocess.run([sys.executable, "learn.py"], cwd="pickled", check=True)
    board = run_tournament(["pickled", "package"], **QUICK)
    assert [agent.reasons for agent in board.agents] == [[], []]


def test_output_is_kept_whole_and_a_flood_is_cut(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    Path("talks.py").write_text("def agent(p):\n    print('→ \\x1b[2J')\n    return p.legal")
    board = run_tournament(["floods_output.py", "talks.py", "random"], **QUICK)
    assert not any(agent.reasons for agent in board.agents)
    lines = (board.folder / "logs/talks.log").read_text("utf-8").splitlines()
    assert set(lines) == {"→ ?[2J"}
    assert 8 <= len(lines) - row(board, "talks").moves < 80  # the rest are from its trial
    flood = (board.folder / "logs/floods_output.log").read_bytes()
    assert flood.endswith(b"[cut]\n") and len(flood) < LOG_LIMIT + 100


@pytest.mark.skipif(sys.platform == "darwin", reason="its file names are always UTF-8")
def test_odd_names_and_messages_lose_no_report(ptt):
    Path("class").mkdir()
    for name in (b"caf\xe9.py", b"caf\xe8.py"):
        code = "def agent(p): raise ValueError('\\ud800 \\x1b[31m \\0')"
        Path("class", os.fsdecode(name)).write_text(code)
    texts = [
        ptt("tournament", "--submissions", "class", "--games", 4, "--workers", 1, "--out", "t")
    ]
    texts += [Path(f"t/leaderboard.{kind}").read_text("utf-8") for kind in ("md", "csv", "html")]
    for text in texts:
        assert "31m ?" in text
        assert not {"\x1b", "\0"} & set(text)
    assert len(json.loads(Path("t/results.json").read_text())["agents"]) == 4


@pytest.mark.parametrize("memory", ["", "agent.reset = lambda: None"])
def test_a_kill_from_outside_is_no_forfeit(memory):
    Path("victim.py").write_text(
        "import os, pathlib\ndef agent(p):\n"
        "    if (mark := pathlib.Path('kill')).exists() and os.path.exists('t/logs'):\n"
        "        mark.unlink()\n        os.kill(os.getpid(), 9)\n"
        f"    return p.legal\nprint('loaded')\n{memory}"
    )
    calm = run_tournament(["victim.py", "random"], **QUICK)
    Path("kill").touch()
    struck = run_tournament(["victim.py", "random"], out="t", **QUICK)
    assert not Path("kill").exists()
    assert struck.pairings == calm.pairings


def test_a_process_that_cannot_start_stops_the_command_and_stores_no_forfeit(monkeypatch, refused):
    Path("fine.py").write_text(FINE)
    with monkeypatch.context() as broken:
        broken.setattr(sys, "executable", shutil.which("false"))
        assert "no agent can be run here" in refused(
            "tournament", "fine.py", "random", "--out", "t"
        )
    assert not row(run_tournament(resume=True, out="t", **QUICK), "fine").reasons


def test_a_full_disk_is_the_machines_fault_only_if_it_is_full(monkeypatch, refused):
    Path("saves.py").write_text("import os\ndef agent(p): raise OSError(28, os.strerror(28))")
    assert "forfeits 100 of 100 games of probabilistic" in refused("check", "saves.py")
    full = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert refused("check", "saves.py").startswith("error: [Errno 28]")


def test_our_own_compiling_is_not_charged_to_a_move(monkeypatch, ptt):
    Path("borrows.py").write_text("import agents\nagent = agents.make('optimal')")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cold").resolve()))
    assert "is ready" in ptt("check", "borrows.py", "--move-time", 1)
    assert list(Path("cold").rglob("*.nbi"))


def test_a_kill_while_the_agents_are_tried_can_be_resumed(ptt):
    Path("waits.py").write_text(
        "import os, time\nwhile not os.path.exists('go'):\n"
        f"    open('tried', 'w').close()\n    time.sleep(0.05)\n{FINE}"
    )
    process = start("tournament", "waits.py", "random", "--games", 4, "--out", "t")
    wait_until(Path("tried").exists)
    process.kill()
    process.communicate()
    Path("go").touch()
    assert "waits" in ptt("tournament", "--resume", "--out", "t", "--workers", 1)
