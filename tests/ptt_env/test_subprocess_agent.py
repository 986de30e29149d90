"""Users' agents outside tournaments: their limits, and the lives of their processes."""

import importlib.metadata
import multiprocessing
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import psutil
import pytest

from ptt_env import Positions, PttError, as_agent
from ptt_env.agent.base import ask
from ptt_env.loading import limits, registry
from ptt_env.loading.registry import make_agent
from ptt_env.loading.user_code import load_member
from ptt_env.loading.watching import is_preparing_our_code
from tests.support import DATA, start, wait_until

EMPTY = Positions.from_boards("." * 9, game="classic")


@pytest.fixture
def mine():
    Path("mine.py").write_text("def agent(position): return position.legal")
    return "mine.py"


def have_ended(family):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, family))


def test_an_agent_stuck_in_c_and_its_children_end_with_a_killed_command():
    code = (DATA / "entrants/stuck_in_c.py").read_text()
    Path("stuck.py").write_text(
        code.replace("    return sum", "    open('asked', 'w').close()\n    return sum")
        + "subprocess.Popen(['sleep', '120'], start_new_session=True)\n"
    )
    process = start("check", "stuck.py", "--move-time", 100, stdout=None, stderr=None)
    wait_until(Path("asked").exists)
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    assert len(family) >= 3
    wait_until(lambda: have_ended(family), 30)


def test_the_children_of_a_crashed_agent_are_ended(rng):
    Path("crash.py").write_text(
        "import os, subprocess\n"
        "print(subprocess.Popen(['sleep', '120']).pid, file=open('pid', 'w'))\n"
        "def agent(position): os._exit(1)"
    )
    agent = make_agent("crash.py")
    child = psutil.Process(int(Path("pid").read_text()))
    with pytest.raises(PttError, match="status 1"):
        ask(agent, EMPTY, rng)
    wait_until(lambda: have_ended([child]), 30)


@pytest.mark.parametrize(
    "words",
    [("exact", "hangs.py", "--grids", 1), ("train td", "--opponent", "hangs.py", "--quiet")],
)
def test_a_hanging_agent_stops_any_command(words, monkeypatch, refused):
    shutil.copy(DATA / "entrants/stuck_in_c.py", "stuck.py")
    Path("hangs.py").write_text(
        "import ptt_env, stuck\nagent = ptt_env.as_agent(stuck.agent, exact=True)"
    )
    monkeypatch.setenv("PTT_AGENT_SECONDS", "0.5")
    assert "more than 0.5 s to move; PTT_AGENT_SECONDS sets" in refused(*words)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited(monkeypatch, rng):
    Path("greedy.py").write_text("import numpy as np\ndef agent(p): return np.empty(2**28).ndim")
    assert ask(make_agent("greedy.py"), EMPTY, rng)[0, 1] == 1
    monkeypatch.setenv("PTT_AGENT_GB", "1")
    with pytest.raises(PttError, match=r"MemoryError.*may use 1 GB"):
        ask(make_agent("greedy.py"), EMPTY, rng)


def test_as_many_processes_live_as_memory_allows(mine, monkeypatch):
    running = [make_agent(mine) for _ in range(4)]
    assert all(each.is_running for each in running)
    monkeypatch.setattr(limits, "free_memory", lambda: 14 * running[-1].memory_used())
    running.append(make_agent(mine))
    assert [each.is_running for each in running] == [False, False, True, True, True]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_loaded_agent_survives_a_fork(mine, rng):
    agent = make_agent(mine)
    makers = [lambda: gym.make("ptt/TicTacToe-v1", opponent=agent, first="opponent")] * 2
    envs = gym.vector.AsyncVectorEnv(makers, context="fork")
    agent.load()
    try:
        envs.reset_async(seed=0)
        assert envs.reset_wait(timeout=60)[1]["action_mask"].sum() == 16
    finally:
        envs.close(terminate=True)
    assert ask(agent, EMPTY, rng).sum() == pytest.approx(1)


class Player:
    def __call__(self, position):
        return 0


@pytest.mark.parametrize(
    ("function", "game", "hint"),
    [
        (lambda position: 9, "classic", "counts cells from 1"),
        (lambda position: (1, 2), "classic", r"\(row, col\), return 3 \* row \+ col"),
        (lambda position: [1, 2], "ultimate", r"return 9 \* board \+ cell"),
        (lambda position: position.legal.reshape(3, 3), "classic", "flatten"),
        (lambda position: None, "classic", "`return` missing"),
        (Player, "classic", r"give an instance, as in agent = Player\(\)"),
    ],
)
def test_what_was_probably_meant(function, game, hint, rng):
    empty = Positions.from_boards("." * (9 if game == "classic" else 81), game=game)
    with pytest.raises(PttError, match=hint):
        ask(as_agent(function), empty, rng)


def test_behind_a_launcher_the_agents_own_process_is_measured(monkeypatch):
    """As on Windows, where a virtual environment's Python starts the real one and waits for it."""
    Path("python").write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?')
    Path("python").chmod(0o755)
    Path("large.py").write_text("held = b'x' * 10**8\ndef agent(position): return position.legal")
    monkeypatch.setattr(sys, "executable", str(Path("python").resolve()))
    agent = make_agent("large.py")
    assert agent.memory_used() > 10**8
    agent.close()


def test_importing_a_zoo_agent_is_our_time_and_importing_the_users_is_not(monkeypatch):
    excused = {}

    def find_spec(name, *_):
        excused[name] = is_preparing_our_code(sys._getframe(1))

    monkeypatch.setattr(sys, "meta_path", [SimpleNamespace(find_spec=find_spec), *sys.meta_path])
    entry = importlib.metadata.EntryPoint("new", "in_the_zoo:Agent", "ptt.agents")
    monkeypatch.setattr(registry, "_entry_points", lambda: {"new": entry})
    with pytest.raises(PttError):
        registry.agent_class("new")
    with pytest.raises(PttError):
        load_member("the_users", "agent")
    assert excused == {"in_the_zoo": True, "the_users": False}


def test_a_file_in_utf_16_is_refused_with_the_cure():
    Path("wide.py").write_text("def agent(position):\n    return 0\n", "utf-16")
    with pytest.raises(PttError, match="save the file as UTF-8"):
        make_agent("wide.py")
