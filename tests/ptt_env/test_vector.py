import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from evaluate import analyse
from ptt_env import PttError, as_agent, sample_grids
from ptt_env.envs.stepping import STRIP
from tests.ptt_env.test_env import FORMS, ID
from tests.support import ENV_IDS


def legal_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def assert_same(ours, theirs):
    """Equal, but for the entries of an info that its `_key` masks mark as absent."""
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for key, value in ours.items():
            if f"_{key}" in ours and not isinstance(value, dict):
                assert_same(value[ours[f"_{key}"]], theirs[key][ours[f"_{key}"]])
            else:
                assert_same(value, theirs[key])
    elif isinstance(ours, tuple) or getattr(ours, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("id_", "form"), FORMS)
def test_equals_gymnasiums_own_vector_env(id_, form, mode, rng):
    ours = gym.make_vec(id_, 5, observation=form, autoreset_mode=mode)
    theirs = gym.make_vec(id_, 5, "sync", {"autoreset_mode": mode}, observation=form)
    assert type(ours).__name__ == "TicTacToeVectorEnv"
    assert ours.observation_space == theirs.observation_space
    assert ours.metadata["autoreset_mode"] == mode
    assert_same(ours.reset(seed=7), theirs.reset(seed=7))
    endings = 0
    for _ in range(70):
        actions = legal_actions(ours.action_masks() | (rng.random((5, 1)) < 0.02), rng)
        step = ours.step(actions)
        assert_same(step, theirs.step(actions))
        assert step[0] in ours.observation_space
        assert (step[4]["action_mask"] == ours.action_masks()).all()
        assert step[4]["action_mask"].any(axis=1).all()
        endings += step[2].sum()
        if mode is AutoresetMode.DISABLED and step[2].any():
            assert_same(*(each.reset(options={"reset_mask": step[2]}) for each in (ours, theirs)))
    assert endings >= 5


def test_optimal_answers_in_one_batch_on_fresh_grids(rng):
    envs, rewards = gym.make_vec(ID, 500, opponent="optimal", autoreset_mode="SameStep"), []
    envs.reset(seed=0)
    for _ in range(60):
        _, reward, over, _, _ = envs.step(legal_actions(envs.action_masks(), rng))
        rewards += reward[over].tolist()
    exact = analyse("random", grid="abraham", grids=300)
    assert np.mean(rewards) == pytest.approx(exact.win - exact.loss, abs=0.045)

    sizes = []
    envs.set_opponent(as_agent(lambda p: sizes.append(len(p)) or p.legal, batched=True))
    sizes.clear()  # of the questions that look for memory
    envs.step(legal_actions(envs.action_masks(), rng))
    assert len(sizes) <= 2  # the replies, then the openings of new games
    assert sizes[0] > 300


def test_a_batch_that_cannot_fit_is_refused():
    with pytest.raises(PttError, match=r"89 KB each would take 4\d\d\.\d GB"):
        gym.make_vec(ID, 5_000_000, opponent="optimal")
    with pytest.raises(PttError, match="of memory is free"):
        gym.make_vec(ID, 10**12)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 9], "env 1: .* from 0 to 8, not 9"),
        ([-1, 0], "env 0: .* not -1"),
        (np.array([0, 2**63], np.uint64), "env 1"),
        ([0.0, 1.0], "must be integers"),
        ([True, False], "must be integers"),
        ([0], r"shape \(2,\)"),
        ([[0], [1]], r"shape \(2,\)"),
        ([0, [1]], "must be integers"),
    ],
)
def test_malformed_actions(actions, cause):
    envs = gym.make_vec(ID, 2)
    envs.reset()
    with pytest.raises(PttError, match=cause):
        envs.step(actions)


def test_steps_out_of_order_and_illegal_moves():
    envs = gym.make_vec(ENV_IDS["classic"], 2, autoreset_mode="Disabled", illegal="raise")
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset(options={"board": "xx.oo...."})
    with pytest.raises(PttError, match=r"env 1: action 0 is illegal: .* taken"):
        envs.step([2, 0])
    assert envs.step([2, 5])[1].tolist() == [1, 0]
    with pytest.raises(gym.error.ResetNeeded, match="env 0: the game is over"):
        envs.step([8, 8])


def test_the_action_of_a_finished_game_is_ignored():
    envs = gym.make_vec(ENV_IDS["classic"], 1, first="agent")
    envs.reset(options={"board": "xx.oo...."})
    envs.step([2])
    assert envs.step([-7])[4]["action_mask"].all()


@pytest.mark.parametrize("grid", [None, sample_grids(3), lambda rng: rng.dirichlet([2, 1, 1], 9)])
def test_copies_and_restored_states_play_on_alike(grid):
    def play(envs):
        return tuple(envs.step(envs.action_masks().argmax(axis=1)) for _ in range(12))

    envs = gym.make_vec(ID, 4, grid=grid, opponent="optimal")
    envs.reset(seed=1)
    state, twin = envs.get_state(), copy.deepcopy(envs)
    played = play(envs)
    assert_same(play(twin), played)
    envs.set_state(pickle.loads(pickle.dumps(state)))
    assert_same(play(envs), played)
    with pytest.raises(PttError, match="same game, rule and size"):
        gym.make_vec(ID, 3).set_state(state)


@pytest.mark.parametrize("id_", ENV_IDS.values())
def test_async_vector_env_under_spawn(id_):
    ours, theirs = gym.make_vec(id_, 2), gym.make_vec(id_, 2, "async", {"context": "spawn"})
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    assert_same(ours.step([0, 1]), theirs.step([0, 1]))
    theirs.close()


def test_gymnasiums_vector_wrappers(rng):
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(ID, 8))
    _, info = envs.reset(seed=0)
    for _ in range(30):
        *_, info = envs.step(legal_actions(info["action_mask"], rng))
    assert {-1, 1} <= set(envs.return_queue)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_step_limit_as_in_gymnasiums_own_vector_env(mode, rng):
    id_, options = "ptt/ProbabilisticTicTacToe-v1", {"max_episode_steps": 4, "illegal": "raise"}
    ours = gym.make_vec(id_, 5, autoreset_mode=mode, **options)
    theirs = gym.make_vec(id_, 5, "sync", {"autoreset_mode": mode}, **options)
    assert_same(ours.reset(seed=7), theirs.reset(seed=7))
    cut_short = 0
    for _ in range(40):
        actions = legal_actions(ours.action_masks(), rng)
        assert_same(step := ours.step(actions), theirs.step(actions))
        cut_short += (step[3] & ~step[2]).sum()
        if mode is AutoresetMode.DISABLED and (done := step[2] | step[3]).any():
            assert_same(*(each.reset(options={"reset_mask": done}) for each in (ours, theirs)))
    assert cut_short > 5


def test_batches_of_several_blocks_play_as_single_envs(rng):
    """The opponent moves alike in both, and only some blocks have a game that waits on it."""
    first_cell = as_agent(lambda p: p.legal.argmax(axis=1), batched=True)
    for opponent in "random", first_cell:
        envs, env = gym.make_vec(ID, STRIP + 1, opponent=opponent), gym.make(ID, opponent=opponent)
        envs.reset(seed=0)
        env.reset(seed=STRIP)
        over = False
        for _ in range(20):
            actions = legal_actions(envs.action_masks(), rng)
            observation, _, over, *_ = (env.reset()[0], 0, False) if over else env.step(actions[-1])
            assert_same(envs.step(actions)[0][-1], observation)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"oponent": "td"}, "did you mean 'opponent'"),
        ({"max_episode_steps": 0}, "at least 1"),
        ({"opponent": []}, "is empty"),
        ({"opponent": ["random", None]}, "None is not an agent"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(PttError, match=cause):
        gym.make_vec(ID, 2, **arguments)


def test_calls_and_attributes_are_those_of_gymnasiums_own_vector_env():
    both = [gym.make_vec(ID, 3, mode, render_mode="ansi") for mode in (None, "sync")]
    for envs in both:
        envs.reset(seed=0)
        envs.set_attr("opponent", "td")
        assert [*map(str, envs.get_attr("opponent"))] == ["td"] * 3
    for name in ("render", "action_masks", "render_mode", "action_space"):
        np.testing.assert_equal(*(envs.call(name) for envs in both))
    for name, value in ("opponent", ["td", "sun", "td"]), ("first", "agent"):
        with pytest.raises(PttError, match=r"share their settings|is settled"):
            both[0].set_attr(name, value)


def test_each_games_seed_is_that_of_gymnasiums_own_vector_env():
    for mode in None, "sync":
        envs = gym.make_vec(ID, 3, mode)
        envs.reset(seed=7)
        assert envs.get_attr("np_random_seed") == (7, 8, 9)
        envs.reset(seed=[None, 20, 30], options={"reset_mask": np.array([True, True, False])})
        assert envs.get_attr("np_random_seed") == (7, 20, 9)
        envs.set_attr("np_random", np.random.default_rng(0))
        assert envs.get_attr("np_random_seed") == (-1, -1, -1)


@pytest.mark.parametrize("mode", [None, "sync"])
def test_the_seeds_of_an_unseeded_env_replay_it(mode):
    envs = gym.make_vec(ID, 3, mode)
    seeds = envs.get_attr("np_random_seed")
    assert len(set(seeds)) == 3
    assert_same(envs.reset(), gym.make_vec(ID, 3, mode).reset(seed=list(seeds)))


@pytest.mark.parametrize("name", ["reset", "step", "get_state", "set_state"])
def test_a_method_of_the_whole_batch_is_not_passed_off_as_each_games(name):
    envs = gym.make_vec(ID, 2)
    envs.reset()
    with pytest.raises(PttError, match=f"call {name}.. on the vector env itself"):
        envs.call(name)
