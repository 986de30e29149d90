"""Stable-Baselines3 zips of other algorithms, and of wrapped environments."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Positions, PttError, as_agent, sample_grids
from tests.support import ROOT

pytest.importorskip("sb3_contrib")

from gymnasium.wrappers import (
    NormalizeObservation,
    RescaleObservation,
    TransformObservation,
)
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from evaluate.sb3 import RegretCallback
from ptt_env.sb3 import make_vec_env

ID = "ptt/ProbabilisticTicTacToe-v1"
TRUSTED = "ppo:run=mine.zip,trusted=true"
CHANGED = "was trained on other observations.*model_as_agent"
SHORT = {
    DQN: {"buffer_size": 100},
    QRDQN: {"buffer_size": 100},
    PPO: {"n_steps": 8, "batch_size": 8, "n_epochs": 1},
    ARS: {"n_delta": 1},
}


def save(algorithm, env, policy="MlpPolicy"):
    algorithm(policy, env, seed=0, **SHORT[algorithm]).learn(8).save("mine.zip")


def transformed(function, space=None):
    return TransformObservation(gym.make(ID), function, space)


def as_float64():
    return DummyVecEnv([lambda: transformed(np.float64, gym.spaces.Box(0, 1, (54,), np.float64))])


RAW = {
    "plain": lambda: gym.make(ID),
    "scaled rewards": lambda: VecNormalize(make_vec_env(ID, 3), norm_obs=False),
    "float64": as_float64,
    "loose bounds": lambda: transformed(np.copy, gym.spaces.Box(-np.inf, np.inf, (54,))),
}
WRAPPED = {
    "VecNormalize": lambda: VecNormalize(make_vec_env(ID, 3)),
    "VecNormalize on float64": lambda: VecNormalize(as_float64()),
    "NormalizeObservation": lambda: NormalizeObservation(gym.make(ID)),
    "RescaleObservation": lambda: RescaleObservation(gym.make(ID), -1, 1),
    "VecFrameStack": lambda: VecFrameStack(make_vec_env(ID), 2),
    "plane by plane": lambda: transformed(lambda seen: seen.reshape(9, 6).T.ravel()),
    "no odds": lambda: transformed(lambda seen: seen * np.tile(np.float32([1, 1, 1, 0, 0, 0]), 9)),
}


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize("env", RAW)
def test_a_zip_of_raw_observations_plays(env, algorithm):
    save(algorithm, RAW[env]())
    assert "probabilistic" in agents.make("mine.zip").games
    assert "probabilistic" in agents.make(TRUSTED).games


@pytest.mark.parametrize(("form", "policy"), [("dict", "MultiInputPolicy"), ("index", "MlpPolicy")])
def test_the_other_forms_of_observation_play(form, policy):
    save(DQN, gym.make(ID, observation=form), policy)
    assert "classic" in agents.make(TRUSTED).games


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize("env", WRAPPED)
def test_a_zip_of_changed_observations_is_refused(env, algorithm):
    save(algorithm, WRAPPED[env]())
    for spec in "mine.zip", TRUSTED:
        with pytest.raises(PttError, match=CHANGED):
            agents.make(spec)


@pytest.mark.parametrize("algorithm", [QRDQN, ARS])
def test_other_algorithms_are_refused_under_vec_normalize(algorithm, refused):
    save(algorithm, VecNormalize(make_vec_env(ID)))
    assert "VecNormalize" in refused("exact", TRUSTED)


@pytest.mark.parametrize("keys", [None, ["observation"], ["action_mask"]])
def test_a_normalised_dict_is_refused(keys):
    env = VecNormalize(make_vec_env(ID, observation="dict"), norm_obs_keys=keys)
    save(DQN, env, "MultiInputPolicy")
    with pytest.raises(PttError, match=CHANGED):
        agents.make(TRUSTED)


def test_a_zip_without_a_last_observation_is_judged_by_the_rest():
    """Loading a model with an env discards its last observation."""

    def save_twice(algorithm, env):
        save(algorithm, env)
        algorithm.load("mine.zip", env).save("mine.zip")

    save_twice(PPO, gym.make(ID))
    assert "probabilistic" in agents.make("mine.zip").games
    save_twice(PPO, WRAPPED["RescaleObservation"]())
    with pytest.raises(PttError, match=CHANGED):
        agents.make("mine.zip")
    for algorithm in PPO, DQN:
        save_twice(algorithm, WRAPPED["VecNormalize"]())
        with pytest.raises(PttError, match="does not show whether"):
            agents.make("mine.zip")


def test_the_manuals_advice_gives_the_figure_of_the_model_as_it_was_trained():
    env = VecNormalize(make_vec_env(ID, 8, seed=0))
    model = MaskablePPO("MlpPolicy", env, n_steps=16, seed=0).learn(256)
    model.save("mine.zip")
    env.save("scaling.pkl")
    manual = (ROOT / "docs" / "agents.md").read_text()
    (advice,) = [block for block in manual.split("```") if "model_as_agent(" in block]
    Path("my_agent.py").write_text(advice.partition("\n")[2])

    def regret(transform):
        def predict(positions):
            seen = transform(positions.observation.copy())
            masks = positions.legal.copy()
            return model.predict(seen, action_masks=masks, deterministic=True)[0]

        return analyse(as_agent(predict, batched=True, exact=True), grids=2).regret

    entered = analyse("my_agent.py", grids=2)
    assert not entered.estimated
    assert entered.regret == pytest.approx(regret(env.normalize_obs), abs=1e-3)
    assert entered.regret != pytest.approx(regret(np.copy), abs=5e-3)


@pytest.mark.parametrize("env", ["RescaleObservation", "VecFrameStack"])
def test_the_callback_refuses_observations_that_it_cannot_make(env):
    model = PPO("MlpPolicy", WRAPPED[env](), **SHORT[PPO])
    with pytest.raises(PttError, match="model_as_agent"):
        model.learn(8, callback=RegretCallback(grids=1))


@pytest.mark.parametrize(
    ("algorithm", "options"), [(QRDQN, {"buffer_size": 100}), (ARS, {"zero_policy": False})]
)
def test_other_algorithms_play_as_in_sb3(algorithm, options, rng):
    model = algorithm("MlpPolicy", gym.make(ID), seed=0, **options)
    model.save("mine.zip")
    with pytest.raises(PttError, match="trusted=true"):
        agents.make("mine.zip")
    seen = Positions.from_boards(["." * 9] * 30, sample_grids(30, "wild"))
    expected = model.predict(seen.observation.copy(), deterministic=True)[0]
    np.testing.assert_array_equal(agents.make(TRUSTED).scores(seen, rng).argmax(axis=1), expected)


@pytest.mark.parametrize("spec", ["mine.zip", TRUSTED])
def test_a_recurrent_policy_is_refused_for_its_memory(spec):
    RecurrentPPO("MlpLstmPolicy", gym.make(ID)).save("mine.zip")
    with pytest.raises(PttError, match="is a recurrent policy"):
        agents.make(spec)
