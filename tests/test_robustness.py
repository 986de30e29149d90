"""Full disks, read-only folders, kills and races: nothing stored is lost or half-written."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.support import ROOT, start, wait_until, without_privileges

QUICK_TD = ("--game", "classic", "--out", "run", "--episodes")
STEP = (
    "import gymnasium as gym; env = gym.make('ptt_env:ptt/{}TicTacToe-v1'); "
    "print(len(env.reset(seed=0)[0]), __import__('ptt_env').__file__)"
)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def test_a_full_disk_keeps_what_was_stored(ptt):
    ptt("train td", *QUICK_TD, 1000)
    before = contents("run")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    process = start("train", "td", "--resume", *QUICK_TD, 2000, "--quiet", preexec_fn=fill)
    assert process.communicate()[1] == "error: cannot write run/checkpoint.npz: File too large\n"
    assert process.returncode == 2
    assert contents("run") == before
    assert not list(Path("run").glob(".*.tmp"))
    assert "regret" in ptt("train td", "--resume", *QUICK_TD, 2000)


@pytest.mark.parametrize("out", ["locked", "locked/inside"])
def test_a_read_only_out(out):
    Path("locked").mkdir(mode=0o555)
    command = [*without_privileges(), sys.executable, "-m", "train.td", "--out", out]
    failed = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (failed.returncode, failed.stderr.count("\n")) == (2, 1)
    assert "Permission denied" in failed.stderr


def test_a_read_only_install_and_home():
    for name in ("ptt_env", "ptt_support"):
        shutil.copytree(ROOT / name, f"site/{name}", ignore=shutil.ignore_patterns("__pycache__"))
    for path in Path("site").rglob("*"):
        path.chmod(0o555)
    site = str(Path("site/ptt_env").resolve())
    environment = os.environ | {"PYTHONPATH": "site", "HOME": site, "XDG_CACHE_HOME": site}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [*without_privileges(), sys.executable, "-c", STEP.format("")]
    assert subprocess.check_output(command, env=environment, text=True).startswith(f"54 {site}")
    assert not list(Path("site").rglob("*.nbi"))


def test_a_race_on_a_cold_cache_and_then_a_damaged_one():
    def race(*kinds):
        options = {"env": os.environ | {"NUMBA_CACHE_DIR": "cache"}, "stdout": subprocess.PIPE}
        racers = [
            subprocess.Popen([sys.executable, "-c", STEP.format(k)], **options) for k in kinds
        ]
        return [int(racer.communicate()[0].split()[0]) for racer in racers]

    assert race("", "Ultimate", "") == [54, 486, 54]
    assert race("Ultimate", "") == [486, 54]
    for file in (files := list(Path("cache").rglob("*.nbc"))):
        file.write_bytes(file.read_bytes()[:100])
    assert len(files) == 2
    assert race("") == [54]


@pytest.mark.parametrize(
    ("words", "first", "result"),
    [
        (
            ["train", "td", "--game", "classic", "--episodes", "5e6"],
            "run.json",
            "weights.npz",
        ),
        (
            ["tournament", "td", "sun", "--games", "8e4", "--workers", "1"],
            "tournament.json",
            "results.json",
        ),
    ],
    ids=["training", "tournament"],
)
def test_kills_at_random_moments(words, first, result):
    def outcome(folder):
        path = Path(folder, result)
        return (
            json.loads(path.read_text())["pairings"]
            if path.suffix == ".json"
            else np.load(path)["values"]
        )

    def is_finished(folder):
        if result == "results.json":
            return Path(folder, result).exists()
        return json.loads(Path(folder, "run.json").read_text())["done"] == 5e6

    assert start(*words, "--out", "whole").wait() == 0
    moments, process = random.Random(0), start(*words, "--out", "cut")
    wait_until(Path("cut", first).exists)
    for attempt in range(4):
        time.sleep(moments.uniform(0, 1.5) if attempt else 0.1)
        process.kill()
        status = process.wait()  # a quick machine may finish before a later kill
        assert attempt or (status == -9 and not is_finished("cut"))
        process = start(*words, "--out", "cut", "--resume")
    assert process.wait() == 0
    np.testing.assert_equal(outcome("cut"), outcome("whole"))
