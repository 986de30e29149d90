import pickle
import shlex
import sys
import tomllib
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents
from benchmarks.positions import random_positions
from evaluate import analyse, run_tournament
from ptt_env import PttError, symmetries
from ptt_support.storage import read_record
from tests.support import ENV_IDS, GRID_FILE, ROOT
from train import runs
from train.ppo import Config, train

pytest.importorskip("sb3_contrib")

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agents.networks import NumPy
from train.ppo.trainer import PPOTrainer

TINY = {"envs": 16, "rollout": 4, "batch": 32, "width": 8, "snapshot_every": 1}


def test_it_learns_from_rewards_alone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            "ptt_env.solver.grid_batch.GridBatch.tables", None
        )  # the solver is out of reach
        trainer = PPOTrainer(
            config := Config(steps=120_000, envs=256, rollout=8, width=16, depth=2)
        )
        before = trainer.agent()
        while trainer.done < config.steps:
            trainer.advance(config.steps)
    before, after = (
        analyse(each, grid="abraham", grids=8).regret for each in (before, trainer.agent())
    )
    assert after < 0.08 < 0.15 < before


@pytest.mark.parametrize("game", ["probabilistic", "probabilistic-ultimate"])
@pytest.mark.parametrize("network", ["lines", "mlp"])
def test_numpy_plays_what_torch_trained(game, network):
    trainer, seen = (
        PPOTrainer(Config(game=game, network=network, **TINY)),
        random_positions(game, 5),
    )
    trainer.advance(1)
    forward, backend = trainer.network.network, NumPy(trainer.weights(), seen.game)
    logits, values = forward(backend, seen.observation)
    for ours, theirs in zip(
        (logits, values), trainer.network(torch.tensor(seen.observation)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)
    for turn in symmetries(game) if network == "lines" else ():
        turned = forward(backend, turn.observation(seen.observation))[0]
        np.testing.assert_allclose(turned, turn.board(logits), atol=1e-6)


def test_ctrl_c_and_resume_end_with_the_same_weights(ptt, monkeypatch):
    settings = TINY | {"steps": 1024, "grid": GRID_FILE, "opponent": ["self", "td"]}
    train(Config(out="whole", **settings))
    advance = PPOTrainer.advance

    def interrupted(trainer, until):
        if trainer.done == 320:
            runs.signal.raise_signal(runs.signal.SIGINT)
        advance(trainer, until)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PPOTrainer, "advance", interrupted)
        train(Config(out="cut", **settings))
    assert read_record(Path("cut/run.json"), "run")["done"] == 384
    assert "regret" in ptt("train ppo", "--resume", "--out", "cut")
    np.testing.assert_equal(dict(np.load("cut/weights.npz")), dict(np.load("whole/weights.npz")))
    logged = EventAccumulator("cut/tensorboard").Reload()
    assert {"validation/regret", "train/value_loss"} <= set(logged.Tags()["scalars"])


def test_a_run_plays_only_its_own_game_and_never_unpickles(ptt, refused, monkeypatch):
    monkeypatch.setattr("evaluate.analysis.tracker.YARDSTICK_GAMES", 4)
    flags = [word for key, value in TINY.items() for word in (f"--{key.replace('_', '-')}", value)]
    printed = ptt("train ppo", "--game", "ultimate", "--steps", 64, "--out", "run", *flags)
    assert "\nmcts " in printed and "\ntd-net " in printed
    seen = random_positions("ultimate", 50, fewest=1)
    played = agents.make("run").policy(seen, None)
    assert (played * seen.legal).sum(axis=1) == pytest.approx(np.ones(50))
    assert "run does not play probabilistic" in refused("exact", "run")
    assert "holds 'ppo weights', not 'td weights'" in refused("exact", "td:run=run")
    np.savez("run/weights.npz", record=np.array([print], object))
    assert "weights.npz is damaged" in refused("exact", "run")


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/ppo*")), ids=lambda f: f.name)
def test_each_shipped_network_is_what_its_config_says(file):
    from ptt_support.flags import read_toml
    from ptt_support.storage import read_arrays

    config = Config(**read_toml(file))
    weights = ROOT / "agents/weights" / f"ppo-{config.game}.npz"
    assert Config(**read_arrays(weights, "ppo weights")[0]["config"]) == config
    assert weights.stat().st_size <= 1e6


def test_mistakes(refused, monkeypatch):
    assert "must divide" in refused("train ppo", "--batch", 1000)
    assert "device 'gpu' cannot be used" in refused("train ppo", "--device", "gpu")
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    command = shlex.split(refused("train ppo").partition("run: ")[2])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert command == ["pip", "install", *sorted(project["optional-dependencies"]["ppo"])]
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [(MaskablePPO, {}), (PPO, {"activation_fn": torch.nn.ReLU, "net_arch": [8] * 6}), (DQN, {})],
)
def test_a_users_zip_plays_as_in_sb3(algorithm, options, monkeypatch, rng):
    model = algorithm(
        "MlpPolicy", gym.make(ENV_IDS["probabilistic"]), policy_kwargs=options, seed=0
    )
    model.save("mine.zip")
    seen = random_positions("probabilistic", 30, under=1)  # empty boards, where no mask matters
    expected = model.predict(seen.observation.copy(), deterministic=True)[0]
    assert (
        agents.make("ppo:run=mine.zip,trusted=true").scores(seen, rng).argmax(1) == expected
    ).all()
    monkeypatch.setattr("cloudpickle.loads", None)
    assert (agents.make("mine.zip").scores(seen, rng).argmax(1) == expected).all()
    assert len(run_tournament(["mine.zip", "random"], games=4, workers=1).agents) == 2


def test_other_zips_need_trust(rng):
    PPO("MultiInputPolicy", gym.make(ENV_IDS["classic"], observation="dict")).save("dict.zip")
    with pytest.raises(PttError, match="trusted=true"):
        agents.make("dict.zip")
    agent = pickle.loads(pickle.dumps(agents.make("ppo:run=dict.zip,trusted=true")))
    assert agent.policy(random_positions("classic", 3), rng).sum() == pytest.approx(3)
    PPO("MlpPolicy", "CartPole-v1").save("pole.zip")
    with pytest.raises(PttError, match="has 2 actions"):
        agents.make("pole.zip")
    zipfile.ZipFile("empty.zip", "w").close()
    with pytest.raises(PttError, match="is damaged"):
        agents.make("empty.zip")


def test_divergence_is_named():
    with pytest.raises(PttError, match="diverged"):
        train(Config(game="classic", steps=1000, entropy=1e39, **TINY))
