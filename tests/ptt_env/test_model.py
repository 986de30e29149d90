import numpy as np
import pytest

from benchmarks.positions import random_positions
from ptt_env import Positions, PttError, solve, symmetries, transitions
from tests.support import ALL_GAMES, GRID


def test_transitions_give_the_solvers_values():
    solution, board = solve(GRID), "xx..oo..."
    for action in (2, 3, 8):
        value = sum(
            t.probability * ((t.reward + 1) / 2 if t.terminated else 1 - solution.value(-t.board))
            for t in transitions(board, action, GRID)
        )
        assert value == pytest.approx(solution.moves(board)[action])
    assert [(t.outcome, t.reward) for t in transitions(board, 3, GRID)][2] == ("bad", -1)
    with pytest.raises(PttError, match="it is taken"):
        transitions(board, 0, GRID)


def test_values_turn_with_the_board_and_the_grid():
    board = np.array([1, -1, 0, 0, 0, 0, 0, 0, 0])
    assert len({tuple(each.board(board)) for each in symmetries()}) == 8
    for each in symmetries():
        turned = solve(each.grid(GRID)).moves(each.board(board))
        np.testing.assert_allclose(turned, each.board(solve(GRID).moves(board)), atol=1e-12)


@pytest.mark.parametrize("game", ALL_GAMES)
def test_symmetries_commute_with_play(game):
    positions = random_positions(game, 6)
    for each in symmetries(game):
        for board, legal, grid in zip(
            positions.board, positions.legal, positions.grids[positions.grid_index], strict=True
        ):
            action = legal.argmax()
            before = transitions(board, action, grid, game=game)
            after = transitions(each.board(board), each.action(action), each.grid(grid), game=game)
            for a, b in zip(before, after, strict=True):
                assert (a.probability, a.reward) == (b.probability, b.reward)
                if not a.terminated:
                    plain = Positions.from_boards(a.text, grid, game=game)
                    turned = Positions.from_boards(b.text, each.grid(grid), game=game)
                    assert (each.observation(plain.observation) == turned.observation).all()
