import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from ptt_env import PttError, solve, tabular
from ptt_env.codes import Reason, Winner
from ptt_env.games import get_game
from ptt_env.solver.reply import blind_policy
from tests.ptt_env.test_vector import assert_same, legal_actions
from tests.support import DATA, GRID

GAME = "hidden-odds"
ID = "ptt/HiddenOddsTicTacToe-v1"
REFERENCE = json.loads((DATA / "hidden-odds.json").read_text())  # from independent solvers
MEAN_GRID = np.tile([0.5625, 0.175, 0.2625], (9, 1))
each_evidence = pytest.mark.parametrize("evidence", ["totals", "latest"])


def play(env, seed):
    """The steps of a match of random moves, a few of them illegal. The reset is the first."""
    rng = np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    step = observation, 0.0, False, False, info
    while not step[2]:
        yield step
        step = env.step(legal_actions(step[4]["action_mask"][None] | (rng.random() < 0.1), rng)[0])
    yield step


def test_move_values_equal_the_reference_and_the_decision_process():
    grid = REFERENCE["grid"]
    env = gym.make(ID, grid=grid, feedback=True)
    opponent = solve(MEAN_GRID)
    for board, expected in REFERENCE["boards"].items():
        values = np.nan_to_num(np.array(expected["moves"], float))
        _, info = env.reset(options={"board": board})
        np.testing.assert_allclose(info["move_values"], values, rtol=0, atol=1e-9)
        assert env.step(0)[4]["move_loss"] == pytest.approx(values.max() - values[0], abs=1e-9)
        assert opponent.policy(board).tolist() == expected["opponent"]

    process = tabular(grid, blind_policy(get_game(GAME)))
    scores = np.where(process.legal, (process.optimal_values()[1] + 1) / 2, np.nan)
    values = solve(grid, game=GAME).moves(process.boards)
    np.testing.assert_allclose(values, scores, rtol=0, atol=1e-9)


def test_the_opponent_plays_for_the_mean_grid_and_evenly_among_ties():
    envs = gym.make_vec(ID, 2000, grid=np.tile([1.0, 0, 0], (9, 1)), first="agent")
    envs.reset(seed=0)
    replies = envs.step(np.full(2000, 4))[4]["opponent_action"]
    expected = REFERENCE["boards"]["....o...."]["opponent"]
    np.testing.assert_allclose(np.bincount(replies, minlength=9) / 2000, expected, atol=0.03)


def test_a_match_is_its_games_and_the_evidence_is_their_draws():
    totals = list(play(gym.make(ID), 1))
    latest = list(play(gym.make(ID, evidence="latest"), 1))
    counts = np.zeros((9, 3))
    games = 0
    for (seen, reward, terminated, _, info), (new, *_) in zip(totals, latest, strict=True):
        draws = new.reshape(9, 6)[:, 3:].copy()
        counts += draws
        shares = counts / (counts.sum(axis=1, keepdims=True) + 3)
        np.testing.assert_allclose(seen.reshape(9, 6)[:, 3:], shares, atol=1e-7)
        games += info["winner"] != Winner.NONE
        assert (info["game"], terminated) == (games, games == 20)
        assert reward == {Winner.AGENT: 1, Winner.OPPONENT: -1}.get(info["winner"], 0)
        for side in ("agent", "opponent"):
            if info[f"{side}_outcome"] >= 0:
                draws[info[f"{side}_action"], info[f"{side}_outcome"]] -= 1
        if info["winner"] == Winner.NONE or terminated:
            assert not draws.any()
        else:  # the next game is shown, which the opponent may have opened in the centre
            assert draws.sum() == draws[4].sum() <= 1
            assert seen.reshape(9, 6)[:, :2].sum() == draws[4, 0] + draws[4, 2]
    assert Reason.ILLEGAL_MOVE in [info["reason"] for *_, info in totals[:-1]]


@each_evidence
def test_two_grids_with_the_same_draws_look_the_same(evidence):
    """The other grid is too close to change a draw, but would show in any number that it gave."""
    grid = np.tile([0.505, 0.2, 0.295], (9, 1))
    seen = []
    for nudge in (-1e-5, 1e-5):  # so that they also round to different percentages
        odds = grid + nudge * np.array([1, 0, -1])
        for mode in ("ansi", "rgb_array"):
            env = gym.make(ID, grid=odds, games=3, evidence=evidence, render_mode=mode)
            seen.append(tuple((step, env.render()) for step in play(env, 0)))
    assert_same(tuple(seen[:2]), tuple(seen[2:]))
    assert "Game 2: x to move" in "".join(text for _, text in seen[0])


@pytest.mark.parametrize("mode", AutoresetMode)
@each_evidence
def test_equals_gymnasiums_own_vector_env(evidence, mode, rng):
    arguments = {"games": 3, "evidence": evidence, "feedback": evidence == "latest"}
    ours = gym.make_vec(ID, 5, autoreset_mode=mode, **arguments)
    theirs = gym.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **arguments)
    assert_same(ours.reset(seed=7), theirs.reset(seed=7))
    endings = 0
    for _ in range(40):
        actions = legal_actions(ours.action_masks() | (rng.random((5, 1)) < 0.05), rng)
        step = ours.step(actions)
        assert_same(step, theirs.step(actions))
        assert step[0] in ours.observation_space
        endings += step[2].sum()
        if mode is AutoresetMode.DISABLED and step[2].any():
            assert_same(*(each.reset(options={"reset_mask": step[2]}) for each in (ours, theirs)))
    assert endings >= 10


def test_a_state_holds_the_whole_match():
    env = gym.make(ID, grid=GRID, evidence="latest")
    step = next(step for step in play(env, 0) if step[4]["game"] == 2)
    state = env.get_state()
    list(play(env, 1))
    assert_same(env.set_state(state), (step[0], step[4]))
    with pytest.raises(PttError, match="differ in games or evidence"):
        gym.make(ID).set_state(state)


@each_evidence
def test_passes_gymnasiums_checker(evidence):
    check_env(gym.make(ID, evidence=evidence))


def test_stable_baselines3_sees_matches_and_trains_on_them(rng):
    contrib = pytest.importorskip("sb3_contrib")
    from stable_baselines3.common import env_checker

    from ptt_env.sb3 import make_vec_env

    env_checker.check_env(gym.make(ID, evidence="latest"))
    ours = make_vec_env(ID, 1, seed=3, evidence="latest", games=4)
    ours.reset()
    steps = list(play(gym.make(ID, evidence="latest", games=4), 3))[1:]
    for observation, reward, terminated, _, info in steps:
        seen, rewards, dones, (told,) = ours.step([info["agent_action"]])
        assert (rewards[0], dones[0]) == (reward, terminated)
        assert (told["winner"], told["game"]) == (info["winner"], info["game"])
        assert (told.get("terminal_observation", seen[0]) == observation).all()
    assert told["episode"] == {"r": sum(step[1] for step in steps), "l": len(steps)}

    small = {"n_steps": 16, "batch_size": 16, "policy_kwargs": {"lstm_hidden_size": 8}}
    assert contrib.RecurrentPPO("MlpLstmPolicy", ours, n_epochs=1, **small).learn(32).ep_info_buffer


@pytest.mark.parametrize(
    ("id_", "arguments", "cause"),
    [
        (ID, {"opponent": "random"}, "cannot be chosen"),
        (ID, {"opponent": None}, "cannot be chosen"),
        (ID, {"games": 0}, "games must be at least 1"),
        (ID, {"evidence": "total"}, "totals"),
        ("ptt/ProbabilisticTicTacToe-v1", {"games": 20}, "only for a game that hides its odds"),
    ],
)
def test_refuses_what_it_cannot_honour(id_, arguments, cause):
    with pytest.raises(PttError, match=cause):
        gym.make_vec(id_, 2, **arguments)
