"""The Gymnasium, PettingZoo and Stable-Baselines3 environments."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import agents
from ptt_env import PttError
from tests.released import interface as held
from tests.released.interface import ENV_IDS, KEYS

ODDS, CLASSIC, ULTIMATE = (ENV_IDS[game] for game in ("probabilistic", "classic", "ultimate"))
ABOUT_TO_WIN = {"board": "xx.oo...."}


def last(position):
    return position.legal.nonzero()[0][-1]


def play_out(env, observation, info):
    """All that is seen in playing the first legal action to the end."""
    seen, over = [observation.tolist()], False
    while not over:
        observation, reward, over, truncated, info = env.step(info["action_mask"].argmax())
        assert not truncated
        assert KEYS["info"] <= set(info)
        seen += [observation.tolist(), reward]
    assert reward == {"agent": 1, "opponent": -1, "tie": 0}[info["winner"]]
    assert info["reason"] in ("line", "full board")
    return seen


def games(env):
    return [play_out(env, *env.reset(seed=seed)) for seed in range(6)]


@pytest.mark.parametrize("game", ENV_IDS)
def test_ids_and_entry_points(game):
    env, cells = gym.make(f"ptt_env:{ENV_IDS[game]}"), 81 if "ultimate" in game else 9
    assert (env.action_space.n, env.observation_space.shape) == (cells, (cells * 6,))
    spec = EnvSpec(
        "Saved-v0",
        held.ENV_ENTRY_POINT,
        kwargs={"game": game},
        vector_entry_point=held.VECTOR_ENTRY_POINT,
    )
    assert games(gym.make(spec)) == games(env)
    saved, named = (gym.make_vec(each, 3).reset(seed=0)[0] for each in (spec, ENV_IDS[game]))
    assert saved.tolist() == named.tolist() == [env.reset(seed=n)[0].tolist() for n in range(3)]


def test_the_defaults():
    env_id = ENV_IDS["probabilistic-ultimate"]
    assert games(gym.make(env_id)) == games(gym.make(env_id, **held.ENV_ARGUMENTS))


def test_observations(grid):
    options = {"grid": grid, "board": "x...o...."}
    flat, info = gym.make(ODDS).reset(seed=0, options=options)
    mine, theirs, legal, *odds = flat.reshape(9, 6).T
    assert (flat.dtype, info["action_mask"].dtype) == (np.float32, np.int8)
    assert (mine.nonzero()[0].tolist(), theirs.nonzero()[0].tolist()) == ([0], [4])
    assert legal.tolist() == info["action_mask"].tolist() == [0, 1, 1, 1, 0, 1, 1, 1, 1]
    assert np.allclose(odds, grid.T)
    both = gym.make(ODDS, observation="dict").reset(options=options)[0]
    assert both["observation"].tolist() == flat.tolist()
    assert both["action_mask"].tolist() == legal.tolist()
    assert gym.make(ODDS, observation="index").reset(options=options)[0] == 1 + 2 * 3**4


def test_each_form_of_grid(grid):
    def dealt(given):
        env = gym.make(ODDS, grid=given)
        return np.array([env.reset(seed=n)[0].reshape(9, 6)[:, 3:] for n in range(20)])

    for given in (grid, [grid, grid], "grid.csv", lambda rng: grid):
        assert np.allclose(dealt(given), grid)
    assert dealt("abraham")[..., 2].min() == 0 < dealt("sun")[..., 2].min()


def test_first_and_opponent():
    env = gym.make(CLASSIC, first="opponent", opponent=last)
    info = env.reset(seed=0)[1]
    assert (info["agent_action"], info["opponent_action"], info["opponent_outcome"]) == (-1, 8, 0)
    for opponent in ("line-weights", agents.make("line-weights")):
        env.unwrapped.set_opponent(opponent)
        assert env.reset()[1]["opponent_action"] == 4
        assert env.unwrapped.action_masks().tolist() == [cell != 4 for cell in range(9)]
    env = gym.make(CLASSIC, first="agent")
    assert all(env.reset(seed=seed)[1]["action_mask"].all() for seed in range(20))


def test_illegal_moves_and_misuse():
    env = gym.make(CLASSIC)
    env.reset(options=ABOUT_TO_WIN)
    _, reward, over, _, info = env.step(0)
    assert KEYS["last info"] <= set(info)
    assert (reward, over, info["winner"], info["reason"]) == (-1, True, "opponent", "illegal move")
    assert info["action_mask"].all()
    with pytest.raises(PttError):
        env.step(2)
    env = gym.make(CLASSIC, illegal="raise")
    env.reset(options=ABOUT_TO_WIN)
    for action in (0, 9, "two"):
        with pytest.raises(PttError):
            env.step(action)
    assert env.step(2)[1:3] == (1, True)
    assert issubclass(PttError, ValueError)


@pytest.mark.parametrize(("rule", "reply"), [("standard", 17), ("free", 80)])
def test_rule(rule, reply):
    env = gym.make(ULTIMATE, rule=rule, first="agent", opponent=last)
    env.reset(seed=0)
    assert env.step(1)[4]["opponent_action"] == reply


def test_render_modes(capsys):
    envs = {mode: gym.make(CLASSIC, render_mode=mode) for mode in ("ansi", "rgb_array", "human")}
    for env in envs.values():
        env.reset(options=ABOUT_TO_WIN)
    text, picture = envs["ansi"].render(), envs["rgb_array"].render()
    assert text.strip()
    assert text in capsys.readouterr().out
    assert (picture.dtype, picture.ndim, picture.shape[2]) == (np.uint8, 3, 3)


def test_going_back_to_a_state():
    env = gym.make(ODDS).unwrapped
    start = env.reset(seed=1)
    state = env.get_state()
    played = play_out(env, *start)
    assert play_out(env, *env.set_state(state)) == played
    others = [play_out(env, *env.set_state(state, seed=seed)) for seed in range(5)]
    assert all(other[0] == played[0] for other in others)
    assert any(other != played for other in others)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_the_vector_env_steps_as_gymnasiums_does(mode):
    ours = gym.make_vec(ODDS, num_envs=4, autoreset_mode=mode)
    theirs = gym.make_vec(ODDS, 4, "sync", vector_kwargs={"autoreset_mode": mode})
    assert ours.reset(seed=0)[0].tolist() == theirs.reset(seed=0)[0].tolist()
    for _ in range(20):
        actions = ours.action_masks().argmax(axis=1)
        (*found, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert [part.tolist() for part in found] == [part.tolist() for part in expected]
        assert set(their_info) <= set(info)
        if mode == "Disabled" and found[2].any():
            for envs in (ours, theirs):
                envs.reset(options={"reset_mask": found[2]})


def test_the_vector_envs_own_methods():
    envs = gym.make_vec(CLASSIC, num_envs=2, first="agent")
    start, state = envs.reset(seed=0)[0].tolist(), envs.get_state()
    envs.set_opponent(last)
    assert envs.step([0, 8])[4]["opponent_action"].tolist() == [8, 7]
    assert envs.set_state(state, seed=1)[0].tolist() == start


def test_pettingzoo(grid):
    pytest.importorskip("pettingzoo")
    from ptt_env import aec

    env, rewards = aec.env("classic", first="player_1", render_mode="ansi"), {}
    env.reset(seed=0)
    assert env.render().strip()
    for player in env.agent_iter():
        observation, rewards[player], over, _, info = env.last()
        assert KEYS["aec info"] <= set(info)
        env.step(None if over else observation["action_mask"].argmax())
    assert rewards == {"player_0": -1, "player_1": 1}
    assert (info["winner"], info["reason"], info["last_action"]) == ("player_1", "line", 6)

    env = aec.env(grid=grid, observation="flat", illegal="raise", rule="standard")
    env.reset(options=ABOUT_TO_WIN)
    assert np.allclose(env.last()[0].reshape(9, 6)[:, 3:], grid)
    with pytest.raises(PttError):
        env.step(0)


def test_stable_baselines3():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from ptt_env.sb3 import make_vec_env

    env = make_vec_env("classic", n_envs=2, seed=0, first="agent")
    assert isinstance(env, vec_env.VecEnv)
    start, state = env.reset().tolist(), env.get_state()
    env.set_opponent(last)
    assert list(env.step(np.array([0, 0]))[3]) == [{}, {}]
    assert env.action_masks().tolist() == [[False, *[True] * 7, False]] * 2
    env.step(np.array([1, 1]))
    _, rewards, over, infos = env.step(np.array([2, 0]))
    assert (rewards.tolist(), over.tolist()) == ([1, -1], [True, True])
    assert KEYS["sb3 last info"] <= set(infos[0])
    assert env.set_state(state).tolist() == start
    one, same, other = (make_vec_env(seed=seed).reset().tolist() for seed in (1, 1, 2))
    assert one == same != other
