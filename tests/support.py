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

from ptt_env import Positions, sample_grids
from ptt_env.games import get_game
from ptt_env.grids.batch import GridBatch

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
REFERENCE = json.loads((DATA / "reference.json").read_text())  # from an independent solver
GRID = np.array(REFERENCE["abraham"]["grid"])
GRID_FILE = str(DATA / "grids" / "same" / "clean.csv")
PTT = [sys.executable, "-P", "-m", "ptt_launch"]


def random_positions(name, count, seed=0, rule="standard", fewest=0, most=None):
    """Live positions from random play, each on a grid of its own."""
    game, rng = get_game(name, rule), np.random.default_rng(seed)
    states = []
    while len(states) < count:
        state = game.start
        for _ in range(rng.integers(fewest, most or game.cells * 3 // 4 + 2)):
            outcome = rng.choice([0, 0, 0, 1, 2]) if game.has_odds else 0
            state = state.play(int(rng.choice(np.flatnonzero(game.legal(state)))), int(outcome))
            if state.result():
                break
        else:
            states.append(state)
    grids = GridBatch(sample_grids(count, seed=seed, game=name))
    return Positions(game, np.array(states, np.int64), grids, np.arange(count))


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
