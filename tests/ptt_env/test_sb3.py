import copy
import functools
import io
import pickle

import gymnasium as gym
import numpy as np
import pytest

from ptt_env import PttError
from tests.ptt_env.test_env import FORMS, ID
from tests.ptt_env.test_vector import assert_same, legal_actions
from tests.support import ALL_GAMES, ENV_IDS

pytest.importorskip("sb3_contrib")

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from ptt_env.sb3 import make_vec_env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("id_", "form"), FORMS)
def test_sb3_checker(id_, form):
    check_env(gym.make(id_, observation=form))


def compare(ours, theirs, rng):
    theirs.seed(3)
    assert_same(ours.reset(), theirs.reset())
    for _ in range(50):
        assert_same(get_action_masks(ours), get_action_masks(theirs))
        actions = legal_actions(get_action_masks(ours), rng)
        (*step, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(step, expected)
        for row in np.flatnonzero(step[2]):
            for key in ("terminal_observation", "winner", "reason", "TimeLimit.truncated"):
                np.testing.assert_equal(infos[row][key], their_infos[row][key])
            assert infos[row]["episode"]["r"] == step[1][row]


@pytest.mark.parametrize(("id_", "form"), FORMS)
def test_equals_sb3s_own_vec_env(id_, form, rng):
    theirs = DummyVecEnv([functools.partial(gym.make, id_, observation=form)] * 3)
    compare(make_vec_env(id_, 3, seed=3, observation=form), theirs, rng)


def test_subproc_vec_env_under_spawn(rng):
    makers = [functools.partial(gym.make, f"ptt_env:{id_}") for id_ in ENV_IDS.values()]
    for game, pair in ("probabilistic", makers[:1]), ("probabilistic-ultimate", makers[3:4]):
        theirs = SubprocVecEnv(pair, start_method="spawn")
        compare(make_vec_env(game, seed=3), theirs, rng)
        theirs.close()


@pytest.mark.parametrize("game", ALL_GAMES)
def test_copies(game):
    env = make_vec_env(game, 2, seed=0)
    env.reset()
    actions = env.action_masks().argmax(axis=1)
    steps = [
        each.step(actions)[0] for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env)
    ]
    np.testing.assert_array_equal(steps[:2], steps[1:])


def test_masks_reach_maskable_ppo_through_wrappers():
    env = VecNormalize(make_vec_env("classic", 8, illegal="raise"))
    model = MaskablePPO("MlpPolicy", env, n_steps=16, seed=0).learn(128)
    env.env_method("set_opponent", "optimal")
    rewards, _ = evaluate_policy(model, env, 16, return_episode_rewards=True)
    assert set(rewards) <= {-1, 0}
    assert len(model.ep_info_buffer) > 8


def test_a_step_limit_as_in_sb3s_own_vec_env(rng):
    theirs = DummyVecEnv([functools.partial(gym.make, ID, max_episode_steps=3)] * 3)
    compare(make_vec_env(ID, 3, seed=3, max_episode_steps=3), theirs, rng)


def test_set_attr_sets_the_opponent_or_refuses():
    env = make_vec_env("classic", 2, first="opponent")
    env.set_attr("opponent", [lambda position: 7])
    assert env.reset().reshape(2, 9, 6)[:, 7, 1].all()
    with pytest.raises(PttError, match="first is settled"):
        env.set_attr("first", "agent")


def test_the_human_mode_prints_every_board_under_cp1252(monkeypatch):
    monkeypatch.setattr("sys.stdout", screen := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    env = make_vec_env("classic", render_mode="human", first="agent")
    env.set_options({"board": "xx.oo...."})
    env.reset()
    env.step(np.array([2]))
    screen.seek(0)
    boards = screen.read().strip().split("\n\n")
    assert ["x wins" in board for board in boards] == [False, True, False]
    assert all(board.startswith("+--") for board in boards)


@pytest.mark.parametrize("game", ["classic", "ptt_env:ptt/TicTacToe-v1"])
def test_info_has_the_result_at_every_step(game):
    env = make_vec_env(game, 2)
    env.set_options([{"board": "xx.oo...."}, {"board": "........."}])
    env.reset()
    won, going_on = env.step(np.array([2, 2]))[3]
    assert (won["winner"], won["reason"], going_on) == (0, 0, {"winner": -1, "reason": -1})


def test_each_game_answers_for_itself_as_in_sb3s_own_vec_env():
    ours = make_vec_env(ID, 3, render_mode="ansi")
    theirs = DummyVecEnv([functools.partial(gym.make, ID, render_mode="ansi")] * 3)
    for env in ours, theirs:
        env.seed(7)
        env.reset()
    for indices in None, 1, [2, 0]:
        assert ours.env_method("render", indices=indices) == theirs.env_method(
            "render", indices=indices
        )
        assert ours.get_attr("np_random_seed", indices) == theirs.get_attr(
            "np_random_seed", indices
        )
    with pytest.raises(PttError, match="on the vector env itself"):
        ours.env_method("get_state")
