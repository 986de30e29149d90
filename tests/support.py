"""Data and helpers that several test modules use."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from ptt_env.games import OPEN_GAMES, get_game
from start import find_chromium

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
REFERENCE = json.loads((DATA / "reference.json").read_text())  # from an independent solver
GRID = np.array(REFERENCE["abraham"]["grid"])
GRID_FILE = str(DATA / "grids" / "same" / "clean.csv")
ALL_GAMES = list(OPEN_GAMES)  # test_hidden_odds.py has the other
ENV_IDS = {name: get_game(name).env_id for name in ALL_GAMES}
PTT = [sys.executable, "-P", "-m", "ptt_launch"]
IN_CI = os.environ.get("CI", "").lower() not in ("", "0", "false")
NO_BROWSER = (
    "The browser tests need a Chromium that starts: install your system's package, as with "
    f"`sudo apt-get install chromium`, or run `{sys.executable} -m playwright install chromium`."
)


def start(*words, **options):
    """A real `ptt` process."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*PTT, *map(str, words)], **pipes | options)


def hand_in(folder, files):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)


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


def import_playwright():
    return (importlib.import_module if IN_CI else pytest.importorskip)("playwright.sync_api")


def running_chromium():
    """The body of a fixture, which each scope can share."""
    playwright = import_playwright()
    with playwright.sync_playwright() as driver:
        try:
            chromium = driver.chromium.launch(executable_path=find_chromium())
        except playwright.Error:
            if IN_CI:
                raise
            pytest.skip(NO_BROWSER)
        yield chromium
        chromium.close()
