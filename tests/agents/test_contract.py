"""What every registered agent must do, on every game that it plays."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import agents
from benchmarks.positions import random_positions
from ptt_env import Positions, PttError
from ptt_env.agent.base import ask
from ptt_env.codes import Reason
from tests.support import ALL_GAMES, ENV_IDS

PLAYS = [(name, game) for game in ALL_GAMES for name in agents.names(game)]
DOES_NOT_PLAY = sorted({(name, game) for name, _ in PLAYS for game in ALL_GAMES} - set(PLAYS))
every_agent = pytest.mark.parametrize(("name", "game"), PLAYS)


def policy(agent, positions, seed=0):
    return ask(agent, positions, np.random.default_rng(seed))


@every_agent
def test_gives_legal_probabilities_and_changes_nothing(name, game):
    positions = random_positions(game, 24)
    states = positions.states.copy()
    grids = positions.grids.copy()
    probabilities = agents.make(name).policy(positions, np.random.default_rng(0))
    assert probabilities.shape == positions.legal.shape
    assert (probabilities >= 0).all()
    assert not probabilities[~positions.legal].any()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)
    assert (positions.states == states).all()
    assert (positions.grids == grids).all()
    assert policy(agents.make(name), positions.select(slice(0))).shape == (0, positions.game.cells)


@every_agent
def test_keeps_no_memory_and_survives_pickling(name, game):
    agent = agents.make(name)
    positions = random_positions(game, 8)
    first = policy(agent, positions)
    policy(agent, random_positions(game, 8, seed=1), seed=1)
    np.testing.assert_array_equal(policy(agent, positions), first)
    np.testing.assert_array_equal(policy(pickle.loads(pickle.dumps(agent)), positions), first)


@every_agent
def test_is_honest_about_its_probabilities(name, game):
    agent = agents.make(name)
    positions = random_positions(game, 24)
    together = policy(agent, positions)
    alone = [policy(agent, positions.select(np.array([row])), row + 1)[0] for row in range(24)]
    assert np.allclose(together, alone, atol=1e-6) == agent.exact


@every_agent
def test_scores_its_own_moves(name, game, rng):
    agent = agents.make(name)
    positions = random_positions(game, 8)
    scores = agent.scores(positions, rng)
    assert np.isnan(scores[~positions.legal]).all()
    assert np.isfinite(scores[policy(agent, positions) > 0]).all()


@every_agent
def test_serves_as_an_opponent(name, game, rng):
    env = gym.make(ENV_IDS[game], opponent=name, first="opponent")
    agent = agents.make(name)
    observation, info = env.reset(seed=0)
    cells = observation.reshape(-1, 6)
    opening = info["opponent_action"]
    assert cells[opening, :2].tolist() == [[0, 1], [0, 0], [1, 0]][info["opponent_outcome"]]
    if agent.exact:
        grid = np.rint(cells[:, 3:] * 20) * 5
        empty_board = Positions.from_boards("." * len(cells), grid, game=game)
        assert agent.policy(empty_board, rng)[0, opening] > 0
    terminated = False
    while not terminated:
        _, _, terminated, _, info = env.step(info["action_mask"].argmax())
    assert info["reason"] in (Reason.LINE, Reason.FULL_BOARD)


@pytest.mark.parametrize(("name", "game"), DOES_NOT_PLAY)
def test_refuses_games_that_it_does_not_know(name, game):
    with pytest.raises(PttError, match=f"{name} does not play {game}"):
        gym.make(ENV_IDS[game], opponent=name)
    with pytest.raises(PttError, match="does not play"):
        policy(agents.make(name), random_positions(game, 1))
