"""What a release computed stays the same."""

import hashlib

import gymnasium as gym
import pytest

import agents
import evaluate
import ptt_env
from tests.support import ENV_IDS

TRAJECTORIES = {
    "probabilistic": "4765ba521d2bc445",
    "classic": "bde52a62c55a5ba6",
    "ultimate": "bc2a3ce7281aefef",
    "probabilistic-ultimate": "126e317c053e28f3",
}


def trajectory(game):
    env, digest = gym.make(ENV_IDS[game]), hashlib.sha256()
    observation, info = env.reset(seed=2026)
    for turn in range(300):
        legal = info["action_mask"].nonzero()[0]
        observation, reward, over, _, info = env.step(legal[turn % len(legal)])
        digest.update(observation.astype("<f4").tobytes() + repr((reward, over)).encode())
        if over:
            observation, info = env.reset()
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("game", TRAJECTORIES)
def test_v0_trajectories_are_pinned(game):
    assert trajectory(game) == TRAJECTORIES[game]


def test_the_public_names():
    names = "Agent Position Positions PttError as_agent move_values "
    names += "read_grids sample_grids solve symmetries tabular transitions"
    for package, promised in (
        (ptt_env, names),
        (agents, "make names"),
        (evaluate, "Tracker analyse plot_curves run_tournament"),
    ):
        assert package.__all__ == promised.split()
        assert all(callable(getattr(package, name)) for name in package.__all__)
