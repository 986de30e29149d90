"""The ways to start a command, and to find our packages beside a user's own."""

import json
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from tests.support import ROOT

EXTRAS = {"ppo", "pettingzoo", "web", "dask", "inspect", "all"}


def python(*words, status=0, cwd=None):
    done = subprocess.run(
        [sys.executable, *words], capture_output=True, encoding="utf-8", cwd=cwd, timeout=600
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def test_python_m_with_workers():
    words = ["-m", "evaluate.tournament", "random", "sun", "--games", "4", "--workers", "2"]
    assert "sun" in python(*words)


def test_the_script_the_version_and_the_extras(ptt):
    assert ptt("--version").split() == ["ptt", metadata.version("ptt")]
    assert metadata.entry_points(group="console_scripts")["ptt"].load()
    assert set(metadata.metadata("ptt").get_all("Provides-Extra")) >= EXTRAS


def test_a_mistake_ends_with_status_2(refused):
    assert "nonsense" in refused("nonsense")
    assert "nobody" in refused("exact nobody")


def test_the_scripts_of_a_clone():
    usage = python(ROOT / "start.py", status=2)
    assert "start.py train" in usage
    assert "start.py test" in usage
    assert "--write" in python("-m", "benchmarks", "--help", cwd=ROOT)


def test_put_zoo_first_wins_over_a_users_files():
    for name in ("agents", "evaluate", "train"):
        Path(f"{name}.py").write_text("raise SystemExit('the wrong module')")
    script = (
        "import ptt_env, ptt_launch; ptt_launch.put_zoo_first(); import agents, evaluate, train.td;"
        "print(agents.make('sun'), callable(evaluate.analyse), train.td.Config().game)"
    )
    assert python("-c", script).split() == ["sun", "True", "probabilistic"]


PLUGIN = """
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from ptt_env.agent import ScoringAgent
from ptt_env.options import Option


@dataclass
class Near(ScoringAgent):
    exact = True
    cell: Annotated[int, Option("the action to play near", low=0, high=8)] = 4

    def scores(self, positions, rng):
        return np.where(positions.legal, -abs(np.arange(9.0) - self.cell), np.nan)
"""


def test_another_package_adds_an_agent_with_options():
    Path("near.py").write_text(PLUGIN)
    info = Path("near-1.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: near\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ptt.agents]\nnear = near:Near\n")
    explain = "-c", "import ptt_launch; ptt_launch.main()", "explain"
    moves = json.loads(python(*explain, "near:cell=2", "--board", "..o......", "--json"))["moves"]
    played = {move["action"]: move["probability"] for move in moves if move["probability"]}
    assert played == {1: 0.5, 3: 0.5}
    assert "at most 8" in python(*explain, "near:cell=9", status=2)
