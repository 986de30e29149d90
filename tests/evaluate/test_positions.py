"""`ptt positions`."""

import hashlib
import json
import signal
from pathlib import Path

import numpy as np
import pytest

from ptt_env import Positions, move_values, sample_grids
from ptt_env.text import prompt
from ptt_support.storage import read_arrays
from tests.support import ROOT, start, wait_until

TEST_BOARDS = {
    "probabilistic": "acdffab0e1842d16",
    "probabilistic-3x4": "7d967e2a9895a544",
    "probabilistic-4x4": "14ecfcc8fd4d52c5",
    "probabilistic-4x4-4": "39a6dcdbd46a829d",
}


@pytest.fixture
def written(ptt):
    def write(*words):
        ptt("positions", *words, "--out", "data/rows.jsonl", "--force")
        return [json.loads(line) for line in Path("data/rows.jsonl").read_text().splitlines()]

    return write


@pytest.mark.parametrize("game", ["probabilistic", "classic"])
def test_rows_and_arrays_hold_the_same_labelled_positions(game, written, ptt, rng):
    rows = written("--game", game, "--count", 1500)
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    assert list(columns) == ["id", "game", "board", "grid", "values", "prompt"]
    assert len(set(columns["id"])) == 1500
    positions = Positions.from_boards(columns["board"], columns["grid"], game=game)
    values = move_values(columns["board"], columns["grid"], game=game)
    np.testing.assert_allclose(columns["values"], values, atol=1e-12)
    assert columns["prompt"] == [prompt(positions.one(row, rng)) for row in range(1500)]

    ptt("positions", "--game", game, "--count", 1500, "--out", "rows.npz")
    arrays = read_arrays(Path("rows.npz"), "positions")[1]
    expected = {key: columns[key] for key in ("id", "game", "grid", "values")}
    expected |= {"board": positions.board, "observation": positions.observation}
    np.testing.assert_equal(arrays, expected | {"action_mask": positions.legal})
    assert sorted(path.name for path in Path().iterdir()) == ["data", "rows.npz"]


def test_the_seed_decides_and_a_larger_count_begins_alike(written):
    rows, other = written("--count", 1200), written("--count", 1200, "--seed", 1)
    assert written("--count", 900) == rows[:900]
    assert len({str((row["board"], row["grid"])) for row in rows}) == 1200
    ours, theirs = ({str(row["grid"]) for row in each} for each in (rows, other))
    assert len(ours) > 64
    assert not ours & theirs
    assert not (ours | theirs) & set(map(str, sample_grids(1000, "benchmark").tolist()))


def test_the_player_plays_both_sides(written):
    Path("lowest.py").write_text("def agent(position): return position.legal.argmax()")
    rows = written("--game", "classic", "--player", "lowest.py", "--count", 4)
    assert [row["board"] for row in rows] == [".........", "o........", "xo.......", "oxo......"]


def test_the_test_positions(written):
    rows = written("--test")
    assert [row["grid"] for row in rows] == sample_grids(1000, "benchmark").tolist()
    assert rows[-1]["id"] == "probabilistic-test-v1-999"


@pytest.mark.parametrize("game", TEST_BOARDS)
def test_the_test_boards_never_change(game):
    boards = np.load(ROOT / f"ptt_env/grids/positions-{game}-v1.npy")
    assert hashlib.sha256(boards.tobytes()).hexdigest()[:16] == TEST_BOARDS[game]
    positions = Positions.from_boards(boards, sample_grids(1000, "benchmark", game=game), game=game)
    assert positions.legal.sum(axis=1).min() > 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "--out FILE.jsonl"),
        ("--out rows.csv", "--out FILE.jsonl"),
        ("--out mine.jsonl", "exists; add --force"),
        ("--out rows.npz --game ultimate", "not solved"),
        ("--out rows.npz --test --seed 1", "takes no --seed"),
        ("--out rows.npz --test --game classic", "no test positions; they exist for probabilistic"),
        ("--out rows.npz --count 1e9", "at most 100,000,000"),
        ("--out rows.npz --player best-odds --game classic", "does not play classic"),
        ("--out mine.jsonl --force --player centre.py", "illegal action 4"),
        ("--out rows.npz --player centre.py", "illegal action 4"),
    ],
)
def test_refusals_lose_nothing_and_leave_nothing(words, cause, refused):
    Path("mine.jsonl").write_text("mine")
    Path("centre.py").write_text("def agent(position): return 4")
    assert cause in refused("positions", *words.split())
    assert {path.name for path in Path().iterdir() if path.name != "__pycache__"} == {
        "centre.py",
        "mine.jsonl",
    }
    assert Path("mine.jsonl").read_text() == "mine"


@pytest.mark.parametrize("name", ["many.npz", "many.jsonl"])
def test_sigterm_leaves_nothing_behind(name):
    process = start("positions", "--count", 10**8, "--out", f"data/{name}", "--quiet")
    wait_until(lambda: any(file.stat().st_size for file in Path().glob("data/**/*.*")))
    process.terminate()
    process.communicate()
    assert list(Path("data").iterdir()) == []
    assert process.returncode == 128 + signal.SIGTERM
