import gymnasium as gym
import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Positions, PttError, sample_grids, solve, tabular
from tests.support import GRID

ID = "ptt/ProbabilisticTicTacToe-v1"


@pytest.fixture(scope="module")
def model():
    return tabular(GRID)


def test_value_iteration_on_the_arrays_equals_the_solver(model):
    values = np.zeros(len(model.boards))
    for _ in range(30):
        action_values = model.rewards + (model.transitions @ values).reshape(-1, 9)
        values = action_values.max(axis=1)
    solved = np.nan_to_num(2 * solve(GRID).moves(model.boards) - 1, nan=-1)
    for found in action_values, model.optimal_values()[1]:
        np.testing.assert_allclose(found, solved, atol=1e-9, rtol=0)
    np.testing.assert_allclose(model.optimal_values()[0], values, atol=1e-9, rtol=0)


def test_a_courses_value_iteration_runs_on_p(model):
    env = gym.make(ID, grid=GRID, opponent="optimal", observation="index")
    table, values = env.unwrapped.P, np.zeros(env.observation_space.n)
    rows = [
        (9 * state + action, *outcome)
        for state in range(env.observation_space.n)
        for action in range(9)
        for outcome in table[state][action]
    ]
    pair, chance, after, reward, terminated = np.array(rows).T
    pair, after, terminated = pair.astype(int), after.astype(int), terminated.astype(bool)
    np.testing.assert_allclose(np.bincount(pair, chance), 1)
    for ends in terminated, np.zeros_like(terminated):  # many courses ignore the flag
        for _ in range(30):
            backed_up = np.bincount(pair, chance * (reward + values[after] * ~ends))
            values = backed_up.reshape(-1, 9).max(axis=1)
        expected = 2 * solve(GRID).value(model.boards) - 1
        np.testing.assert_allclose(values[model.indices], expected, atol=1e-9, rtol=0)


def test_every_step_of_the_env_is_listed_in_p(rng):
    env = gym.make(ID, grid=GRID, opponent="sun", observation="index")
    for seed in range(200):
        (state, _), over = env.reset(seed=seed), False
        while not over:
            after, reward, over, _, _ = env.step(action := int(rng.integers(9)))
            assert (after, reward, over) in [each[1:] for each in env.unwrapped.P[state][action]]
            state = after
    before = env.unwrapped.P
    env.unwrapped.set_opponent("random")
    assert before != env.unwrapped.P


@pytest.mark.parametrize("first", ["agent", "opponent", "random"])
def test_sampled_returns_and_lengths_agree(first):
    games, model = 20_000, tabular(GRID, "optimal:epsilon=0.3", first=first)
    policy = model.legal / model.legal.sum(axis=1, keepdims=True)
    envs = gym.make_vec(ID, games, grid=GRID, opponent="optimal:epsilon=0.3", first=first)
    (seen, info), rng = envs.reset(seed=0), np.random.default_rng(0)
    assert {row.tobytes() for row in seen} == {
        r.tobytes() for r in model.observations[model.start > 0]
    }
    returns, turns, live = 0, 0, np.ones(games, bool)
    while live.any():
        actions = (info["action_mask"] * (1 + rng.random((games, 9)))).argmax(axis=1)
        _, reward, over, _, info = envs.step(actions)
        returns, turns, live = returns + reward * live, turns + live, live & ~over
    assert returns.mean() == pytest.approx(model.start @ model.values(policy)[0], abs=0.022)
    assert turns.mean() == pytest.approx(model.visits(policy).sum(), abs=0.03)


@pytest.mark.parametrize("game", ["probabilistic", "classic", "probabilistic-2x4"])
def test_values_and_the_best_reply_equal_the_exact_analysis(game):
    grid = sample_grids(1, game=game)[0]
    model = tabular(grid, "line-weights", game=game)
    found = analyse("alphabeta:depth=2", against="line-weights", game=game, grid=grid)
    assert model.start @ model.values("alphabeta:depth=2")[0] == pytest.approx(
        found.win - found.loss
    )
    exploitability = analyse("line-weights", game=game, grid=grid).exploitability
    assert model.start @ model.optimal_values()[0] == pytest.approx(2 * exploitability)


def test_visits_weight_the_advantages_into_the_regret(model):
    best, action_values = model.optimal_values()
    policy = agents.make("sun").policy(Positions.from_boards(model.boards, GRID), None)
    given_away = model.visits("sun") @ (best - (policy * action_values).sum(axis=1))
    assert given_away / 2 == pytest.approx(analyse("sun", grid=GRID).regret)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tabular(), "one fixed grid"),
        (lambda: tabular(game="classic-4x4"), "too many boards"),
        (lambda: tabular(game="ultimate"), "not solved"),
        (lambda: tabular(GRID, "mcts"), "true move probabilities"),
        (lambda: tabular(GRID, lambda p: p.rng.choice(p.legal.nonzero()[0])), "differently"),
        (lambda: tabular(GRID).values(np.ones((3, 9))), "shape"),
        (lambda: tabular(GRID).values(np.ones((11_093, 9))), "sum to 1"),
        (lambda: gym.make(ID, grid=GRID).unwrapped.P, "observation='index'"),
        (lambda: gym.make(ID, observation="index").unwrapped.P, "one fixed grid"),
    ],
)
def test_mistakes(make, cause):
    with pytest.raises(PttError, match=cause):
        make()


def test_looking_for_p_where_there_is_none_is_harmless():
    assert not hasattr(gym.make(ID).unwrapped, "P")
