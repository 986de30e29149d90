"""`ptt train td` and `ptt train ppo`, and the same from Python."""

from pathlib import Path

import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Positions
from tests.released.interface import FILES, KEYS, MEMBERS
from train import ppo, td

TD = {"grid": "grid.csv", "episodes": 300, "epsilon_end": 0.0, "epsilon_episodes": 300}
TD_CHANGES = {
    "seed": 1,
    "grid": "pool.json",
    "episodes": 200,
    "opponent": "random",
    "epsilon": 0.9,
    "epsilon_end": 1.0,
    "epsilon_episodes": 10,
    "alpha": 0.5,
    "alpha_decay": 0.0,
    "alpha_min": 0.9,
    "learn_exploring": True,
    "backup": "expected",
    "features": "odds",
}
PPO = {"grid": "grid.csv", "steps": 64, "envs": 8, "rollout": 8, "batch": 32}
PPO |= {"width": 4, "depth": 1}
# Every setting that one run can change at once, since each run takes most of a second.
PPO_CHANGES = {
    "game": "probabilistic",
    "rule": "standard",
    "seed": 1,
    "grid": "pool.json",
    "grids": 1,
    "steps": 40,
    "opponent": ["self", "random"],
    "snapshots": 2,
    "snapshot_every": 1,
    "network": "mlp",
    "width": 5,
    "depth": 2,
    "envs": 4,
    "rollout": 6,
    "batch": 12,
    "epochs": 2,
    "learning_rate": 0.01,
    "gae_lambda": 0.5,
    "clip": 0.1,
    "entropy": 0.2,
    "entropy_end": 0.01,
    "value_weight": 1.0,
    "device": "cpu:0",
    "threads": 2,
}


def flags(settings):
    for key, value in settings.items():
        yield "--" + key.replace("_", "-")
        if isinstance(value, list):
            yield from value
        elif value is not True:
            yield value


def scores(agent, grid):
    positions = Positions.from_boards(["." * 9, "x...o....", "....o...."], grid)
    return np.nan_to_num(agent.scores(positions, np.random.default_rng(0))).tolist()


@pytest.fixture
def torch():
    pytest.importorskip("sb3_contrib")
    module = pytest.importorskip("torch")
    yield module
    module.set_num_threads(1)


def test_each_td_flag_changes_what_is_learned(ptt, read, grid):
    usual = scores(td.train(td.Config(**TD)).agent, grid)
    ptt("train td", *flags(TD), "--out", "same")
    assert scores(agents.make("same"), grid) == usual
    for key, value in TD_CHANGES.items():
        ptt("train td", *flags(TD | {key: value}), "--out", f"runs/{key}")
        assert read(f"runs/{key}/run.json")["config"][key] == value
        assert scores(agents.make(f"runs/{key}"), grid) != usual, key


@pytest.mark.parametrize("algorithm", ["td", "ppo"])
def test_a_run_and_its_folder(algorithm, read, grid, request):
    if algorithm == "ppo":
        request.getfixturevalue("torch")
    module, settings, unit = {
        "td": (td, TD, "episodes"),
        "ppo": (ppo, PPO, "steps"),
    }[algorithm]
    run = module.train(module.Config(**settings))
    assert all(hasattr(run, name) for name in MEMBERS["run"])
    assert run.folder == Path(f"runs/{algorithm}-1")
    assert FILES["run"] <= {path.name for path in run.folder.iterdir()}
    record = read(run.folder / "run.json")
    assert KEYS["run"] | KEYS["record"] <= set(record)
    assert (record["algorithm"], record["done"]) == (algorithm, settings[unit])
    assert {key: record["config"][key] for key in settings} == settings
    assert record["results"] == run.results
    assert KEYS["run exact"] <= set(run.results[0])
    assert KEYS["margins"] <= set(run.results[0]["margins"])
    assert analyse(run.agent, grid=grid).regret == pytest.approx(run.results[0]["regret"])
    header = (run.folder / "curve.csv").read_text().splitlines()[0].split(",")
    assert {unit, "regret", "exploitability"} <= set(header) & set(run.curve[-1])
    assert run.curve[-1][unit] == settings[unit]


def test_every_ppo_flag(ptt, refused, read, grid, torch):
    ptt("train ppo", *flags(PPO_CHANGES), "--out", "run", "--quiet")
    record = read("run/run.json")
    assert {key: record["config"][key] for key in PPO_CHANGES} == PPO_CHANGES
    assert (record["done"], record["results"][0]["grids"]) == (48, 1)  # whole rollouts
    assert any(Path("run/tensorboard").iterdir())
    assert "free" in refused("train ppo --game classic --rule free")
    assert "nowhere" in refused("train ppo", *flags(PPO), "--device", "nowhere")
