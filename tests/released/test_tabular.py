"""`ptt_env.tabular`, the env's `P`, and the solver on other shapes."""

import gymnasium as gym
import numpy as np
import pytest

from evaluate import analyse
from ptt_env import Positions, PttError, solve, tabular
from tests.released.interface_6a9b8ff import ENV_IDS, MEMBERS


def test_the_arrays(grid):
    model = tabular(grid, first="agent")
    shapes = {name: getattr(model, name).shape for name in MEMBERS["model"]}
    assert shapes == dict.fromkeys(["boards", "legal", "rewards"], (11_093, 9)) | {
        "indices": (11_093,),
        "start": (11_093,),
        "observations": (11_093, 54),
        "transitions": (11_093 * 9, 11_093),
    }
    assert np.array_equal(model.legal, model.boards == 0)
    assert np.array_equal(model.indices, model.boards % 3 @ 3 ** np.arange(9))
    seen = Positions.from_boards(model.boards[::1000], grid)
    assert np.array_equal(model.observations[::1000], seen.observation)
    assert model.start[model.indices == 0].tolist() == [1]
    values, moves = model.optimal_values()
    assert np.allclose(moves, model.rewards + (model.transitions @ values).reshape(moves.shape))
    assert model.start @ values == pytest.approx(2 * solve(grid).value() - 1)


def test_an_agents_values_and_visits(grid):
    model = tabular(grid, "sun")
    uniform = model.legal / model.legal.sum(axis=1, keepdims=True)
    reward = 2 * analyse("random", against="sun", grid=grid).score - 1
    for agent in ("random", uniform):
        values, _ = model.values(agent)
        assert model.start @ values == pytest.approx(reward)
        assert model.visits(agent) @ (uniform * model.rewards).sum(axis=1) == pytest.approx(reward)
    with pytest.raises(PttError):
        tabular(game="probabilistic-4x4")


def test_p_is_the_same_model(grid):
    model = tabular(grid)
    env = gym.make(ENV_IDS["probabilistic"], grid=grid, opponent="optimal", observation="index")
    state = 1 + 3 + 2 * 3**3 + 2 * 3**4  # xx. oo. ...
    chances, _, rewards, _ = np.transpose(env.unwrapped.P[state][2])
    assert (len(env.unwrapped.P), chances.sum()) == (3**9, pytest.approx(1))
    assert [chances @ rewards] == pytest.approx(model.rewards[model.indices == state, 2])


def test_solving_another_shape_and_drawing(grid):
    solution = solve([[1, 0, 0]] * 12, game="probabilistic-3x4")
    assert solution.value(["." * 12, "oo.. o... ..xx"]).tolist() == [1, 1]
    pool, board = solve([[[1, 0, 0]] * 9, grid.tolist()]), "x...o...."
    drawn = str(Positions.from_boards(["." * 9, board], grid).draw(row=1))
    assert str(pool.draw(board=board, grid=1)) == drawn != str(pool.draw(board))
