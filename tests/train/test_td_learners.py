"""TD with features of the odds, and TD with a network."""

import importlib.util
import json
from pathlib import Path

import numpy as np
import pytest

from agents.learned import SHIPPED
from benchmarks.positions import random_positions
from evaluate import Tracker
from ptt_support.compiled import Kernel
from ptt_support.flags import read_toml
from ptt_support.storage import read_arrays
from tests.support import ROOT
from train import td, td_net

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
TD_NET = pytest.param("td-net", marks=needs_torch)


def trainer_of(learner, **settings):
    if learner == "td-net":
        from train.td_net.trainer import TDNetTrainer

        return TDNetTrainer(td_net.Config(**{"width": 64, "round": 1024} | settings))
    if learner == "td-odds":
        return td.OddsTrainer(td.Config(features="odds", **settings))
    return td.TDTrainer(td.Config(**settings))


def finish(trainer):
    while trainer.done < trainer.config.episodes:
        trainer.advance(trainer.config.episodes)
    return trainer


@pytest.mark.parametrize(
    ("learner", "episodes"), [("td-odds", 300_000), pytest.param("td-net", 8000, marks=needs_torch)]
)
def test_it_learns_to_beat_what_the_plain_table_can(learner, episodes):
    trainer, tracker = trainer_of(learner, episodes=episodes), Tracker(grids=64)
    before = tracker.record(0, trainer.agent())["regret"]
    after = tracker.record(1, finish(trainer).agent())["regret"]
    assert after < min(before / 3, 0.7 * tracker.record(2, "td")["regret"])


@pytest.mark.parametrize("learner", ["td", "td-odds", TD_NET])
def test_only_measuring_calls_the_solver(learner, monkeypatch):
    called, call = set(), Kernel.__call__

    def noted(kernel, *arguments):
        called.add(kernel.function.__module__)
        return call(kernel, *arguments)

    monkeypatch.setattr(Kernel, "__call__", noted)
    trainer = finish(trainer_of(learner, episodes=300))
    solving = {"ptt_env.solver.backward", "ptt_env.solver.packed", "evaluate.analysis.sweeps"}
    assert any(module.startswith("train.") for module in called)
    assert not called & solving
    Tracker(grids=1).record(0, trainer.agent())
    assert called & solving


@needs_torch
def test_torch_trains_the_function_that_the_kernel_plays(rng):
    trainer = finish(trainer_of("td-net", episodes=300))
    positions = random_positions("probabilistic", 1, fewest=2, under=3)
    state, grid = positions.state(0), positions.grids[0]
    move = int(positions.legal[0].argmax())
    after = np.array([state.play(move, outcome) for outcome in range(3)])
    values = trainer.values(after, grid[None].copy(), np.zeros(3, np.int64)).detach().numpy()
    expected = (1 - grid[move] @ values.max(axis=1)) / 2
    assert trainer.agent().scores(positions, rng)[0, move] == pytest.approx(expected, abs=1e-6)


@needs_torch
def test_threads_play_the_same_games():
    def turns(threads):
        trainer = trainer_of("td-net", threads=threads)
        played, rows = trainer.play(*trainer.deal(0, 50))
        return [field[rows] for field in played]

    shared = turns(3)
    np.testing.assert_equal(shared, turns(1))  # which also leaves torch with one thread
    assert set(shared[1]) == set(range(50))


@pytest.mark.parametrize("learner", ["td-odds", TD_NET])
def test_a_restored_checkpoint_ends_with_the_same_weights(learner):
    stopped, resumed = (trainer_of(learner, episodes=2000) for _ in range(2))
    while stopped.done < 700:
        stopped.advance(700)
    resumed.restore(stopped.checkpoint(), stopped.done)
    whole = finish(trainer_of(learner, episodes=2000))
    np.testing.assert_equal(finish(resumed).weights(), whole.weights())
    assert not np.array_equal(*(next(iter(t.weights().values())) for t in (stopped, whole)))


@needs_torch
def test_a_sweep_of_networks(ptt):
    lines = ['algorithm = "td-net"', "[settings]", 'game = "classic"', "episodes = 50", "[vary]"]
    Path("sweep.toml").write_text("\n".join([*lines, "width = [8, 16]"]))
    ptt("sweep", "sweep.toml", "--workers", 1, "--out", "swept")
    variants = json.loads(Path("swept/sweep.json").read_text())["variants"]
    assert [variant["config"]["width"] for variant in variants] == [8, 16]


@pytest.mark.parametrize("file", sorted(SHIPPED.glob("td-net-*.npz")), ids=lambda file: file.stem)
def test_shipped_weights_came_from_their_config(file):
    config = td_net.Config(**read_toml(ROOT / "configs" / f"{file.stem}.toml"))
    record, _ = read_arrays(file, "td-net weights")
    assert (td_net.Config(**record["config"]), record["done"]) == (config, config.episodes)


def test_features_learn_by_self_play_only(refused):
    assert "self-play only" in refused("train td", "--features", "odds", "--opponent", "random")


@needs_torch
def test_a_device_that_does_not_exist(refused):
    assert "cannot be used" in refused("train td-net", "--device", "abacus")
