"""The `-v1` ids, and what the environments gained with them."""

import gymnasium as gym
import numpy as np
import pytest

from ptt_env import codes
from ptt_env.codes import Reason, Winner
from tests.released import interface as first
from tests.released.interface_6a9b8ff import CELLS, CODES, ENV_IDS, KEYS

CLASSIC = ENV_IDS["classic"]
ABOUT_TO_WIN = {"board": "xx.oo...."}


def last(position):
    return position.legal.nonzero()[0][-1]


def steps(env, seed):
    """Each observation, reward and info of a game in which the first legal action is played."""
    (observation, info), over = env.reset(seed=seed), False
    yield observation, 0, info
    while not over:
        observation, reward, over, _, info = env.step(info["action_mask"].argmax())
        yield observation, reward, info


def test_the_codes():
    for kind, members in CODES.items():
        assert {name: getattr(codes, kind)[name] for name in members} == members


@pytest.mark.parametrize("game", ENV_IDS)
def test_each_id_gives_numbers_under_the_same_keys_at_every_step(game):
    env = gym.make(f"ptt_env:{ENV_IDS[game]}")
    assert (env.action_space.n, env.observation_space.shape) == (CELLS[game], (CELLS[game] * 6,))
    observations, rewards, infos = zip(*steps(env, seed=1), strict=True)
    assert all(set(info) == set(infos[0]) >= first.KEYS["info"] | KEYS["info"] for info in infos)
    assert {(info["winner"], info["reason"]) for info in infos[:-1]} == {(-1, -1)}
    assert infos[-1]["winner"] == {1: Winner.AGENT, -1: Winner.OPPONENT, 0: Winner.TIE}[rewards[-1]]
    assert infos[-1]["reason"] == (Reason.LINE if rewards[-1] else Reason.FULL_BOARD)
    older = gym.make(first.ENV_IDS.get(game, first.ENV_IDS["classic"]), game=game)
    assert np.array_equal([step[0] for step in steps(older, seed=1)], observations)
    assert np.array_equal(gym.make_vec(ENV_IDS[game], 2).reset(seed=0)[0][1], observations[0])


def test_version_game_and_max_episode_steps():
    for env, reason in (
        (gym.make(first.ENV_IDS["classic"], version=1), Reason.ILLEGAL_MOVE),
        (gym.make(CLASSIC, version=0), "illegal move"),
    ):
        env.reset(options=ABOUT_TO_WIN)
        assert env.step(0)[4]["reason"] == reason
    assert gym.make(CLASSIC, game="classic-2x5").action_space.n == 10
    envs = gym.make_vec(CLASSIC, 2, first="agent", max_episode_steps=1)
    envs.reset(seed=0)
    assert [part.tolist() for part in envs.step([0, 1])[2:4]] == [[False] * 2, [True] * 2]


def test_a_list_of_opponents_and_the_attribute():
    env = gym.make(CLASSIC, first="opponent", opponent=[last, "line-weights"]).unwrapped
    assert {env.reset(seed=seed)[1]["opponent_action"] for seed in range(20)} == {4, 8}
    env.opponent = "line-weights"
    assert {env.reset(seed=seed)[1]["opponent_action"] for seed in range(20)} == {4}
    env.close()


def test_batched_self_play():
    envs = gym.make_vec(CLASSIC, 1, opponent=None, first="agent")
    movers = [envs.reset(seed=0)[1]["to_move"][0]]
    for action in (0, 3, 1, 4, 8):
        observation, *_, info = envs.step([action])
        movers.append(info["to_move"][0])
    assert movers == [0, 1] * 3
    assert observation.reshape(9, 6)[:, 0].nonzero()[0].tolist() == [3, 4]
    _, reward, over, _, info = envs.step([5])
    assert (reward[0], over[0], info["winner"][0]) == (1, True, Winner.PLAYER_1)


def test_pettingzoo():
    pytest.importorskip("pettingzoo")
    from ptt_env import aec

    env = aec.env("classic", version=1, first="player_1")
    env.reset(seed=0)
    assert env.state() in env.state_space
    assert (env.state().shape, env.state()[-1]) == ((55,), 1)
    assert (env.last()[4]["winner"], "action_mask" in env.last()[4]) == (Winner.NONE, False)
    for action in (0, 3, 1, 4, 2):
        env.step(action)
    assert (env.last()[4]["winner"], env.last()[4]["reason"]) == (Winner.PLAYER_1, Reason.LINE)


def test_stable_baselines3():
    pytest.importorskip("stable_baselines3")
    from ptt_env.sb3 import make_vec_env

    env = make_vec_env("classic", version=1, first="agent", opponent=last, max_episode_steps=2)
    env.reset()
    assert env.step(np.array([0]))[3][0]["winner"] == Winner.NONE
    assert env.step(np.array([1]))[3][0]["TimeLimit.truncated"]
