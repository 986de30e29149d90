"""Stable-Baselines3 zips of other algorithms, and of wrapped environments."""

import gymnasium as gym
import numpy as np
import pytest

import agents
from ptt_env import Positions, PttError, sample_grids

pytest.importorskip("sb3_contrib")

from gymnasium.wrappers import NormalizeObservation, RescaleObservation
from sb3_contrib import ARS, QRDQN, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from ptt_env.sb3 import make_vec_env

ID = "ptt/ProbabilisticTicTacToe-v1"
TRUSTED = "ppo:run=mine.zip,trusted=true"


def save_dqn(env, policy="MlpPolicy"):
    DQN(policy, env, buffer_size=100, seed=0).learn(8).save("mine.zip")


@pytest.mark.filterwarnings("error::UserWarning")
def test_raw_observations_give_no_warning():
    for env in gym.make(ID), VecNormalize(make_vec_env(ID), norm_obs=False):
        save_dqn(env)
        assert agents.make("mine.zip").games == agents.make(TRUSTED).games
    for form, policy in ("dict", "MultiInputPolicy"), ("index", "MlpPolicy"):
        save_dqn(gym.make(ID, observation=form), policy)
        assert "classic" in agents.make(TRUSTED).games


@pytest.mark.parametrize("spec", ["mine.zip", TRUSTED])
def test_changed_observations_give_a_warning(spec):
    for env in RescaleObservation(gym.make(ID), -1, 1), NormalizeObservation(gym.make(ID)):
        PPO("MlpPolicy", env).save("mine.zip")
        with pytest.warns(UserWarning, match="changes the observation space"):
            agents.make(spec)
    save_dqn(VecNormalize(make_vec_env(ID)))
    with pytest.warns(UserWarning, match="VecNormalize"):
        agents.make(spec)


def test_a_normalised_dict_gives_a_warning():
    save_dqn(VecNormalize(make_vec_env(ID, observation="dict")), "MultiInputPolicy")
    with pytest.warns(UserWarning, match="VecNormalize"):
        agents.make(TRUSTED)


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
