"""Data and helpers that several test modules use."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from ptt_env.games import game_names, get_game

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
REFERENCE = json.loads((DATA / "reference.json").read_text())  # from an independent solver
GRID = np.array(REFERENCE["abraham"]["grid"])
GRID_FILE = str(DATA / "grids" / "same" / "clean.csv")
ALL_GAMES = game_names()
ENV_IDS = {name: get_game(name).env_id for name in ALL_GAMES}
PTT = [sys.executable, "-P", "-m", "ptt_launch"]


def start(*words, **options):
    """A real `ptt` process."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*PTT, *map(str, words)], **pipes | options)


def without_privileges():
    """Makes root respect file permissions too."""
    if os.geteuid():
        return []
    if not shutil.which("setpriv"):
        pytest.skip("needs setpriv when run as root")
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def running_chromium():
    """The body of a fixture, which each scope can share."""
    playwright = pytest.importorskip("playwright.sync_api")
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=next(filter(None, found), None))
        yield chromium
        chromium.close()
