"""The value network's features, against a slow version that follows their definition."""

import math

import numpy as np
import pytest

from agents.value_network.features import feature_shape, geometry_of, write_features
from benchmarks.positions import random_positions
from ptt_env import Positions, symmetries
from tests import plain

NAMES = ("mark", "odds", "wins", "wins if bad", "lacks two", "lacks more")
GOOD = 0
BAD = 2


def plain_square(board, grid, lines, square, side):
    """What one square shows of one side, which is +1 for the mover and −1 for the opponent."""
    shown = dict.fromkeys(NAMES, 0.0)
    shown["mark"] = board[square] == side
    if board[square] != 0:
        return shown
    shown["odds"] = grid[square][GOOD if side == 1 else BAD]
    for line in lines:
        if square not in line or any(board[other] == -side for other in line):
            continue
        lacking = [other for other in line if board[other] == 0]
        chance = math.prod(grid[other][GOOD] for other in lacking)
        if len(lacking) == 1:  # one pick wins, however many lines it completes
            shown["wins"] = chance
            shown["wins if bad"] = grid[square][BAD]
        else:
            shown["lacks two" if len(lacking) == 2 else "lacks more"] += chance
    return shown


def plain_features(board, grid, shape, in_play):
    """A row for each square, then the columns' largest, a quarter of their sums, and the status."""
    squares = np.zeros((len(board), 12))
    status = np.zeros(12)
    winner = shape.winner(board)
    if winner is None:
        status[1] = in_play
        status[2] = 1
        for square in range(len(board)):
            sides = (plain_square(board, grid, shape.lines, square, side) for side in (1, -1))
            squares[square] = [shown[name] for shown in sides for name in NAMES]
    status[0] = winner == 1
    status[6] = winner == -1
    return np.vstack([squares, squares.max(axis=0), squares.sum(axis=0) / 4, status])


def plain_views(rows, columns):
    """The orders in which the squares are read on each turned or mirrored copy of a board."""
    squares = np.arange(rows * columns).reshape(rows, columns)
    views = [squares, squares[::-1], squares[:, ::-1], squares[::-1, ::-1]]
    if rows == columns:
        views += [view.T for view in views]
    return [view.ravel() for view in views]


def features_of(positions):
    game = positions.game
    out = np.full((len(positions), game.start.boards(), *feature_shape(game)), np.nan, np.float32)
    shown = positions.states, positions.grid_batch.grids, positions.grid_index
    write_features(game.start, geometry_of(game), *shown, out)
    return out


@pytest.mark.parametrize(
    ("game", "rows", "columns", "length"),
    [
        ("probabilistic", 3, 3, 3),
        ("probabilistic-3x4", 3, 4, 3),
        ("probabilistic-4x4-4", 4, 4, 4),
        ("probabilistic-ultimate", 3, 3, 3),
    ],
)
def test_features_are_those_of_one_turned_copy_of_the_board(game, rows, columns, length):
    positions = random_positions(game, 40)
    shape = plain.Rectangle(rows, columns, length)
    for row, found in enumerate(features_of(positions)):
        boards = positions.board[row].reshape(len(found), -1)
        grids = positions.grids[positions.grid_index[row]].reshape(len(found), -1, 3)
        in_play = positions.legal[row].reshape(len(found), -1).any(axis=1)
        for features, board, grid, playable in zip(found, boards, grids, in_play, strict=True):
            copies = (
                plain_features(board[view].tolist(), grid[view].tolist(), shape, playable)
                for view in plain_views(rows, columns)
            )
            assert any(np.allclose(features, copy, atol=1e-6) for copy in copies)


def test_turned_copies_of_a_board_have_the_same_features(rng):
    grid = rng.dirichlet(np.ones(3), 9)  # with odds all different, no two views tie
    for board in random_positions("probabilistic", 20).board:
        first, *others = (
            features_of(Positions.from_boards([turn.board(board)], turn.grid(grid)))
            for turn in symmetries()
        )
        np.testing.assert_allclose(others, [first] * 7, atol=1e-6)
