"""The agent `td-net`, its trainer and the evaluators."""

from pathlib import Path

import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Positions, PttError
from tests.released.folders import copy
from tests.released.interface import FILES, KEYS, MEMBERS
from tests.released.test_training import flags, scores
from train import td_net

SETTINGS = {
    "seed": 1,
    "grid": "pool.json",
    "grids": 2,
    "episodes": 40,
    "epsilon": 0.5,
    "td_lambda": 0.9,
    "width": 8,
    "round": 128,
    "epochs": 1,
    "batch": 64,
    "learning_rate": 0.01,
    "device": "cpu:0",
}


def test_the_searches_and_their_evaluators(grid):
    copy("6a9b8ff/td-net", "run")
    found = {
        spec: scores(agents.make(spec), grid)
        for spec in ("td-net", "td-net:depth=1", "td-net:depth=2", "run", "td-net:run=run")
    }
    assert found["td-net"] == found["td-net:depth=1"] != found["td-net:depth=2"]
    assert found["run"] == found["td-net:run=run"] != found["td-net"]
    positions, rng = (
        Positions.from_boards(["x...o....", ".o.x....."], grid),
        np.random.default_rng(0),
    )
    for short, long in (
        ("td-net:depth=2", "alphabeta:depth=2,evaluator=td-net"),
        ("td-net:run=run,positions=50", "mcts:simulations=50,evaluator=run"),
    ):
        assert np.array_equal(*(agents.make(spec).policy(positions, rng) for spec in (short, long)))
        assert agents.make(long).exact
    with pytest.raises(PttError):
        agents.make("td-net:depth=2,positions=50")


def test_training_by_flags_and_from_python(ptt, refused, read, grid):
    pytest.importorskip("torch")
    ptt("train td-net", *flags(SETTINGS), "--quiet")
    assert FILES["run"] <= {path.name for path in Path("runs/td-net-1").iterdir()}
    record = read("runs/td-net-1/run.json")
    assert KEYS["run"] <= set(record)
    assert KEYS["run exact"] <= set(record["results"][0])
    assert (record["algorithm"], record["done"]) == ("td-net", 40)
    assert {key: record["config"][key] for key in SETTINGS} == SETTINGS
    assert "--force" in refused("train td-net --out runs/td-net-1")
    run = td_net.train(td_net.Config(**SETTINGS))
    assert all(hasattr(run, name) for name in MEMBERS["run"])
    assert scores(run.agent, grid) == scores(agents.make("runs/td-net-1"), grid)
    assert analyse(run.agent, grid="pool.json").regret == pytest.approx(run.results[0]["regret"])
