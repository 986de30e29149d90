"""The runs and the sweep in `stored` open whole and resume.

The pinned figures come from the release that wrote the folders. They are compared to a few
places, and not as bytes, since processors differ in their last digits.
"""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Positions
from tests.released.folders import STORED, assert_holds, copy, snapshot

ULTIMATE_BOARD = ("x...o...." + ".ox......" + "....x..o.").ljust(81, ".") + "@2"


def curve(folder):
    with Path(folder, "curve.csv").open(newline="") as file:
        return [
            {key: float(text) for key, text in row.items() if text} for row in csv.DictReader(file)
        ]


def scores(spec, positions):
    return agents.make(spec).scores(positions, np.random.default_rng(0))[positions.legal]


def test_a_td_run_plays_as_recorded(read):
    copy("491ced9/td-sampled")
    recorded, found = read("td-sampled/run.json")["results"][0], analyse("td-sampled", blunders=0)
    for key in ("win", "loss", "tie", "score", "regret", "exploitability"):
        assert getattr(found, key) == pytest.approx(recorded[key], abs=1e-6)


def test_a_td_run_trains_on_to_the_same_table(ptt, read, grid):
    copy("491ced9/td-sampled")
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


def test_a_stopped_run_ends_with_the_weights_of_one_that_never_stopped(ptt, read):
    copy("67f3907/td-pool", ".")
    ptt("train td --resume --out unfinished")
    resumed, whole = (agents.make(folder).values for folder in ("unfinished", "uninterrupted"))
    np.testing.assert_allclose(resumed, whole, atol=1e-12)
    expected = read("uninterrupted/run.json")
    del expected["version"]
    for row in expected["results"]:
        row["agent"] = row["agent"].replace("uninterrupted", "unfinished")
    assert_holds(read("unfinished/run.json"), expected)


def test_a_run_against_a_shipped_network_trains_on_as_one_that_never_stopped(ptt):
    copy("67f3907/td-against-ppo", "old")
    ptt("train td --resume --out old --episodes 300")
    ptt("train td --game classic --opponent ppo --episodes 300 --out new")
    np.testing.assert_allclose(agents.make("old").values, agents.make("new").values, atol=1e-12)


def test_a_run_that_did_not_count_its_samples_claims_no_count(ptt, refused, read):
    copy("491ced9/td")
    assert "no count of its samples" in refused("train td --resume --out td --samples 1e5")
    assert "features = 'none', not 'odds'" in refused("train td --resume --out td --features odds")
    for episodes in (2000, 3000):
        ptt("train td --resume --out td --episodes", episodes)
        assert read("td/run.json")["samples"] is None
    assert "samples" not in curve("td")[-1]


def test_an_ultimate_ppo_run_plays_as_it_did():
    copy("491ced9/ppo-ultimate")
    found = scores("ppo-ultimate", Positions.from_boards(ULTIMATE_BOARD, game="ultimate"))
    expected = [-0.01877, -0.013956, -0.005773, -0.014598, -0.006192, -0.020498, -0.006192]
    assert found == pytest.approx(expected, abs=1e-5)  # the network is in float32


def test_an_ultimate_ppo_run_trains_on(ptt, read):
    pytest.importorskip("sb3_contrib")
    copy("491ced9/ppo-ultimate")
    before, points = read("ppo-ultimate/run.json"), curve("ppo-ultimate")
    position = Positions.from_boards(ULTIMATE_BOARD, game="ultimate")
    old = scores("ppo-ultimate", position)
    ptt("train ppo --resume --out ppo-ultimate --steps 384")
    record = read("ppo-ultimate/run.json")
    assert_holds(record, {"done": 384, "config": before["config"] | {"steps": 384}})
    assert_holds(curve("ppo-ultimate")[:-1], points)
    assert {"random", "alphabeta", "mcts"} <= {row["against"] for row in record["results"]}
    assert all(
        {"games", "win", "loss", "tie", "score", "margins"} <= set(row) for row in record["results"]
    )
    assert not np.allclose(scores("ppo-ultimate", position), old)


def test_a_sweep_resumes_without_training(ptt, read):
    copy("491ced9/sweep-ppo", ".")
    recorded, runs = read("sweep/sweep.json"), snapshot("sweep/runs")
    assert "0.4372" in ptt("sweep sweep.toml --resume --out sweep --workers 1")
    assert snapshot("sweep/runs") == runs
    assert read("sweep/sweep.format-1.json") == recorded
    assert_holds(read("sweep/sweep.json"), {key: recorded[key] for key in ("seeds", "variants")})
    for variant in recorded["variants"]:
        for seed, regret in enumerate(variant["figures"]["regret on classic"]["seeds"]):
            found = analyse(f"sweep/runs/{variant['label']}/seed-{seed}", game="classic")
            assert found.regret == pytest.approx(regret, abs=1e-6)


@pytest.mark.parametrize(
    ("stored", "more", "needs"),
    [
        ("491ced9/td", "--episodes 2048", "numpy"),
        ("491ced9/ppo", "--steps 2048", "sb3_contrib"),
        ("6a9b8ff/td-odds", "--episodes 1000", "numpy"),
        ("6a9b8ff/td-net", "--episodes 1000", "torch"),
    ],
)
def test_each_kind_of_run_plays_as_recorded_and_trains_on(stored, more, needs, ptt, read):
    copy(stored, "run")
    shutil.copy(STORED / "6a9b8ff/grid.csv", ".")
    before = read("run/run.json")
    found = analyse("run", game=before["config"]["game"], grid=before["config"]["grid"])
    assert found.regret == pytest.approx(before["results"][0]["regret"])
    pytest.importorskip(needs)
    ptt(f"train {before['algorithm']} --resume --out run {more}")
    assert read("run/run.json")["done"] == int(more.split()[1]) > before["done"]


def test_a_newer_format_is_refused_by_name(refused, read):
    copy("491ced9", ".")
    for file, line in (
        ("td/run.json", "exact td/"),
        ("tournament/tournament.json", "tournament --resume --out tournament"),
    ):
        Path(file).write_text(json.dumps(read(file) | {"version": 99}))
        printed = refused(line)
        assert file in printed
        assert "99" in printed
