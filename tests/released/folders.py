"""Copying the folders in `stored`, and comparing what they hold."""

import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")

# Later releases may work out intervals in better ways, and word their messages otherwise.
UNPROMISED = ("margin", "score_low", "score_high", "tied_with_next", "cautions", "notes")


def copy(stored, to=None):
    shutil.copytree(STORED / stored, to or Path(stored).name, dirs_exist_ok=True)


def snapshot(folder):
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def assert_holds(now, then, where=""):
    """All that was stored and is promised is still there, with numbers equal to six places."""
    if isinstance(then, dict):
        for key, value in then.items():
            if not any(word in key for word in UNPROMISED):
                assert_holds(now[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}/{number}")
    else:
        assert now == (pytest.approx(then, abs=1e-6) if isinstance(then, float) else then), where
