"""Runs, a sweep and a tournament in format 1 open whole and resume.

The pinned figures come from the release that wrote the folders. They are compared to a few
places, and not as bytes, since processors differ in their last digits.
"""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Positions
from tests.released.interface import KEYS, ROOT

ULTIMATE_BOARD = ("x...o...." + ".ox......" + "....x..o.").ljust(81, ".") + "@2"


def copy(name, to=None):
    shutil.copytree(ROOT / "tests/data/format-1" / name, to or name, dirs_exist_ok=True)


def assert_holds(now, then):
    """All that was stored is still there, with numbers equal to six places."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=1e-6) if isinstance(then, float) else then)


def without_margins(row):
    return {key: value for key, value in row.items() if "margin" not in key}


def curve(folder):
    with Path(folder, "curve.csv").open(newline="") as file:
        return [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]


def snapshot(folder):
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def scores(spec, positions):
    return agents.make(spec).scores(positions, np.random.default_rng(0))[positions.legal]


def test_a_td_run_plays_as_recorded(read):
    copy("td-sampled")
    recorded, found = read("td-sampled/run.json")["results"][0], analyse("td-sampled", blunders=0)
    for key in KEYS["margins"]:
        assert getattr(found, key) == pytest.approx(recorded[key], abs=1e-6)


def test_a_td_run_trains_on_to_the_same_table(ptt, read, grid):
    copy("td-sampled")
    config, points = read("td-sampled/run.json")["config"], curve("td-sampled")
    ptt("train td --resume --out td-sampled --episodes 3000")
    figures = {"on": "the benchmark", "regret": 0.179784, "exploitability": 0.232925}
    record = read("td-sampled/run.json")
    assert_holds(record, {"done": 3000, "config": config | {"episodes": 3000}})
    assert_holds(record["results"][0], figures)
    assert_holds(curve("td-sampled")[: len(points)], points)
    found = scores("td-sampled", Positions.from_boards("x...o....", grid))
    expected = [0.50482, 0.500964, 0.570793, 0.502151, 0.371027, 0.428746, 0.601475]
    assert found == pytest.approx(expected, abs=1e-6)


def test_an_ultimate_ppo_run_plays_as_it_did():
    copy("ppo-ultimate")
    found = scores("ppo-ultimate", Positions.from_boards(ULTIMATE_BOARD, game="ultimate"))
    expected = [-0.01877, -0.013956, -0.005773, -0.014598, -0.006192, -0.020498, -0.006192]
    assert found == pytest.approx(expected, abs=1e-5)  # the network is in float32


def test_an_ultimate_ppo_run_trains_on(ptt, read):
    pytest.importorskip("sb3_contrib")
    copy("ppo-ultimate")
    before, points = read("ppo-ultimate/run.json"), curve("ppo-ultimate")
    position = Positions.from_boards(ULTIMATE_BOARD, game="ultimate")
    old = scores("ppo-ultimate", position)
    ptt("train ppo --resume --out ppo-ultimate --steps 384")
    record = read("ppo-ultimate/run.json")
    assert_holds(record, {"done": 384, "config": before["config"] | {"steps": 384}})
    assert_holds(curve("ppo-ultimate")[:-1], points)
    assert {"random", "alphabeta", "mcts"} <= {row["against"] for row in record["results"]}
    assert all(KEYS["run played"] <= set(row) for row in record["results"])
    assert not np.allclose(scores("ppo-ultimate", position), old)


def test_a_sweep_resumes_without_training(ptt, read):
    copy("sweep-ppo", ".")
    recorded, runs = read("sweep/sweep.json"), snapshot("sweep/runs")
    assert "0.4372" in ptt("sweep sweep.toml --resume --out sweep --workers 1")
    assert snapshot("sweep/runs") == runs
    assert_holds(read("sweep/sweep.json"), {key: recorded[key] for key in KEYS["sweep"]})
    for variant in recorded["variants"]:
        for seed, regret in enumerate(variant["figures"]["regret on classic"]["seeds"]):
            found = analyse(f"sweep/runs/{variant['label']}/seed-{seed}", game="classic")
            assert found.regret == pytest.approx(regret, abs=1e-6)


def test_a_tournament_with_a_users_agent_resumes_without_playing(ptt_json, read):
    copy("tournament-ultimate", ".")
    recorded, parts = read("tournament/results.json"), snapshot("tournament/parts")
    found = ptt_json("tournament --resume --out tournament")
    assert snapshot("tournament/parts") == parts
    assert_holds(found["pairings"], list(map(without_margins, recorded["pairings"])))
    rows = {row["name"]: row for row in found["agents"]}
    assert set(rows) == {"alphabeta:depth=2", "quick", "corners", "random"}
    for row in recorded["agents"]:
        del row["tied_with_next"]  # it follows from the margins
        assert_holds(rows[row["name"]], without_margins(row))
