"""Grids, the solver, transitions and symmetries."""

import gymnasium as gym
import numpy as np
import pytest

from ptt_env import PttError, read_grids, sample_grids, solve, symmetries, transitions
from tests.released.interface import ENV_IDS, MEMBERS

BOARD = np.array([1, 0, 0, 0, -1, -1, 0, 0, 0])


def test_sample_grids():
    pool = sample_grids(50)
    assert pool.shape == (50, 9, 3)
    assert np.allclose(pool.sum(axis=2), 1)
    assert pool[:2].tolist() == sample_grids(2).tolist() != sample_grids(2, seed=1).tolist()
    assert pool[..., 2].min() == 0 < sample_grids(50, "sun")[..., 2].min()
    assert sample_grids(2, game="probabilistic-ultimate").shape == (2, 81, 3)


def test_read_grids(grid):
    np.save("grid.npy", grid)
    for path, count in (("grid.csv", 1), ("grid.npy", 1), ("pool.json", 2)):
        pool = read_grids(path)
        assert pool.shape == (count, 9, 3)
        assert np.allclose(pool[-1], grid)
    with pytest.raises(PttError):
        read_grids("grid.csv", cells=81)


def test_solve(grid):
    solution = solve(grid)
    assert solution.value() == pytest.approx(0.587603, abs=1e-6)
    moves = solution.moves(BOARD)
    assert np.isnan(moves).tolist() == (BOARD != 0).tolist()
    assert solution.value("x.. / .oo / ...") == pytest.approx(np.nanmax(moves))
    assert solution.policy(BOARD)[np.nanargmax(moves)] == 1
    pool = solve(read_grids("pool.json"), workers=2)
    assert pool.value() == pytest.approx([0.5, solution.value()])
    assert pool.moves().shape == pool.policy().shape == (2, 9)


def test_transitions(grid):
    good, neutral, bad = found = transitions("...xx.oo.", 5, grid)
    assert all(hasattr(good, name) for name in MEMBERS["successor"])
    assert [each.outcome for each in found] == ["good", "neutral", "bad"]
    assert [each.probability for each in found] == pytest.approx(grid[5])
    assert (good.reward, good.terminated, bad.reward, bad.terminated) == (1, True, 0, False)
    assert (good.board[5], neutral.board[5], bad.board[5]) == (1, 0, -1)
    assert neutral.text == "...oo.xx."
    for rule, ending in (("standard", "@5"), ("free", "..")):
        (only,) = transitions("." * 81, 4, game="ultimate", rule=rule)
        assert only.text.endswith(ending)


def test_symmetries(grid):
    def observe(board, odds):
        env = gym.make(ENV_IDS["probabilistic"])
        return env.reset(options={"board": board, "grid": odds})[0]

    assert len({tuple(turn.board(np.arange(9))) for turn in symmetries()}) == 8
    assert len({int(turn.action(1)) for turn in symmetries("ultimate")}) == 8
    for turn in symmetries():
        board, odds = turn.board(BOARD), turn.grid(grid)
        assert solve(odds).moves(board)[turn.action(2)] == pytest.approx(
            solve(grid).moves(BOARD)[2]
        )
        assert turn.observation(observe(BOARD, grid)).tolist() == observe(board, odds).tolist()
