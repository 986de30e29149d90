"""Grids, transitions, the solver and the model as arrays."""

import numpy as np
import pytest

from ptt_env import (
    Positions,
    PttError,
    read_grids,
    sample_grids,
    solve,
    symmetries,
    tabular,
    transitions,
)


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


def test_transitions(grid):
    good, neutral, bad = found = transitions("...xx.oo.", 5, grid)
    assert [each.outcome for each in found] == ["good", "neutral", "bad"]
    assert [each.probability for each in found] == pytest.approx(grid[5])
    assert (good.reward, good.terminated, bad.reward, bad.terminated) == (1, True, 0, False)
    assert (good.board[5], neutral.board[5], bad.board[5]) == (1, 0, -1)
    assert neutral.text == "...oo.xx."
    for rule, ending in (("standard", "@5"), ("free", "..")):
        (only,) = transitions("." * 81, 4, game="ultimate", rule=rule)
        assert only.text.endswith(ending)


def test_solving_a_pool(grid):
    pool = solve(read_grids("pool.json"), workers=2)
    assert pool.value() == pytest.approx([0.5, solve(grid).value()])
    assert pool.moves().shape == pool.policy().shape == (2, 9)
    board = "x...o...."
    drawn = Positions.from_boards(["." * 9, board], grid).draw(row=1)
    assert str(pool.draw(board=board, grid=1)) == str(drawn)
    assert str(pool.draw(board)) != str(drawn)


def test_a_symmetry_turns_an_observation_with_its_board_and_grid(grid):
    board = np.array([1, 0, 0, 0, -1, -1, 0, 0, 0])
    observation = Positions.from_boards([board], grid).observation[0]
    for turn in symmetries():
        turned = Positions.from_boards([turn.board(board)], turn.grid(grid))
        assert turn.observation(observation).tolist() == turned.observation[0].tolist()


def test_the_model_as_arrays(grid):
    model = tabular(grid, first="agent")
    assert model.boards.shape == model.rewards.shape == (11_093, 9)
    assert model.transitions.shape == (11_093 * 9, 11_093)
    assert np.array_equal(model.legal, model.boards == 0)
    assert np.array_equal(model.indices, model.boards % 3 @ 3 ** np.arange(9))
    seen = Positions.from_boards(model.boards[::1000], grid)
    assert np.array_equal(model.observations[::1000], seen.observation)
    assert model.start[model.indices == 0].tolist() == [1]
