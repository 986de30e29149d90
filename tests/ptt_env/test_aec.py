import copy
import pickle

import pytest

from ptt_env import PttError
from tests.support import ALL_GAMES

pytest.importorskip("pettingzoo")

from pettingzoo.test import api_test, seed_test

from ptt_env import aec
from ptt_env.codes import Reason, Winner


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice against dict observations
@pytest.mark.parametrize("observation", ["dict", "flat"])
@pytest.mark.parametrize("game", ALL_GAMES)
def test_pettingzoo_checks(game, observation):
    api_test(aec.env(game, observation=observation), num_cycles=200)
    seed_test(lambda: aec.env(game, observation=observation))


@pytest.mark.parametrize(("starter", "other"), [("player_0", "player_1"), ("player_1", "player_0")])
@pytest.mark.parametrize(("odds", "reward"), [([1, 0, 0], 1), ([0, 0, 1], -1)])
def test_reward_sign_in_both_seats(starter, other, odds, reward):
    env, moves, rewards = aec.env(grid=[odds] * 9, first=starter), iter([0, 3, 1, 7, 2]), {}
    env.reset()
    for agent in env.agent_iter():
        observation, rewards[agent], over, _, info = env.last()
        env.step(None if over else next(moves))
    assert rewards == {starter: reward, other: -reward}
    assert info["winner"] == Winner[(starter if reward > 0 else other).upper()]
    assert observation["observation"].reshape(9, 6)[0, 0] == (rewards[agent] > 0)


def test_illegal_and_malformed_moves():
    env, strict = aec.env("classic"), aec.env("classic", illegal="raise")
    with pytest.raises(PttError, match="call reset"):
        env.step(0)
    for each in env, strict:
        each.reset(options={"board": "o........"})
    with pytest.raises(PttError, match="from 0 to 8"):
        env.step(9)
    with pytest.raises(PttError, match="cell 1 cannot be played: it is taken"):
        strict.step(0)
    env.step(0)
    assert env.rewards == {"player_0": -1, "player_1": 1}
    assert env.infos["player_0"]["reason"] == Reason.ILLEGAL_MOVE


@pytest.mark.parametrize("game", ALL_GAMES)
def test_copies(game):
    env = aec.env(game, render_mode="ansi")
    env.reset(seed=0)
    twins = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for twin in twins:
        for _ in range(3):
            twin.step(twin.last()[0]["action_mask"].argmax())
    assert len({twin.render() for twin in twins}) == 1


@pytest.mark.parametrize(
    ("board", "action", "winner", "reason"),
    [
        ("xx.oo....", 2, Winner.PLAYER_0, Reason.LINE),
        ("xx.oo....", 0, Winner.PLAYER_1, Reason.ILLEGAL_MOVE),
        ("xoxxooox.", 8, Winner.TIE, Reason.FULL_BOARD),
    ],
)
def test_info_has_codes_and_one_mask(board, action, winner, reason):
    env = aec.env("classic")
    env.reset(options={"board": board})
    assert env.last()[4] == dict.fromkeys(["last_action", "last_outcome", "winner", "reason"], -1)
    env.step(action)
    assert [(info["winner"], info["reason"]) for info in env.infos.values()] == [
        (winner, reason)
    ] * 2
    flat = aec.env("classic", observation="flat")
    flat.reset(options={"board": board})
    assert flat.last()[4]["action_mask"].tolist() == [mark == "." for mark in board]


@pytest.mark.parametrize("game", ALL_GAMES)
def test_the_state_is_the_view_of_player_0_and_whose_turn_it_is(game):
    env = aec.env(game, first="player_0")
    env.reset(seed=0)
    for turn in (0, 1, 0):
        assert env.state() in env.state_space
        assert env.state().tolist() == [*env.observe("player_0")["observation"], turn]
        env.step(env.last()[0]["action_mask"].argmax())
