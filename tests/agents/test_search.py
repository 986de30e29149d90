from pathlib import Path

import numpy as np
import pytest

import agents
from agents.alphabeta import AlphaBeta
from benchmarks.positions import random_positions
from evaluate import analyse
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from ptt_env import Positions, PttError, sample_grids
from ptt_env.games import get_game
from ptt_env.solver.grid_batch import GridBatch
from tests import plain
from tests.support import GRID

WEIGHTS = (3, 1, 3, 1, 5, 1, 3, 1, 3)


def plain_evaluation(board):
    if len(board) == 9:
        return np.dot(board, WEIGHTS)
    smalls = plain.small_boards(tuple(board))
    worth = [plain_evaluation(s) if plain.owner(s) is None else 14 * plain.owner(s) for s in smalls]
    return np.dot(worth, WEIGHTS)


def minimax(board, moves, grid, depth, has_odds):
    """Each move's value, unpruned, on the plain rules."""

    def value(after, last):
        if plain.winner(after) is not None:
            return plain.winner(after) * 500 * (1 if has_odds else depth)
        if depth == 1:
            return plain_evaluation(after)
        return max(minimax(after, plain.legal(after, last), grid, depth - 1, has_odds))

    return [
        -sum(p * value(plain.play(board, move, o), move) for o, p in enumerate(grid[move]) if p)
        for move in moves
    ]


def score(name, against, game, grids=50):
    block = Block(0, 0, GridBatch(get_game(game), sample_grids(grids, game=game)))
    return play_duel(block, [Referee(agents.make(n)) for n in (name, against)]).outcomes.mean() / 2


@pytest.mark.parametrize(
    ("game", "depth", "fewest"),
    [
        ("classic", 6, 2),
        ("probabilistic", 3, 2),
        ("ultimate", 3, 35),
        ("probabilistic-ultimate", 2, 45),
    ],
)
def test_alphabeta_equals_unpruned_minimax(game, depth, fewest):
    positions = random_positions(game, 8, fewest=fewest)
    expected = np.full(positions.legal.shape, np.nan)
    for row, legal in enumerate(positions.legal):
        board = tuple(positions.board[row].tolist())
        grid = positions.grids[row].tolist()
        moves = np.flatnonzero(legal).tolist()
        expected[row, legal] = minimax(board, moves, grid, depth, positions.game.has_odds)
    for options in {}, {"ordering": False}, {"evaluation": plain_evaluation}:
        agent = AlphaBeta(depth=depth, **options)
        chosen, _ = agent.search(positions, every_move=False)
        np.testing.assert_allclose(agent.scores(positions, None), expected, atol=1e-9)
        np.testing.assert_allclose(chosen[np.isfinite(chosen)], np.nanmax(expected, 1), atol=1e-9)
        np.testing.assert_allclose(expected[np.isfinite(chosen)], np.nanmax(expected, 1), atol=1e-9)


@pytest.mark.parametrize("game", ["probabilistic", "ultimate", "probabilistic-ultimate"])
def test_pruning_saves_work_and_changes_no_value(game):
    positions = random_positions(game, 12, fewest=3)
    (full, every), (pruned, fewer) = (
        AlphaBeta(depth=4, pruning=pruning).search(positions, False) for pruning in (False, True)
    )
    np.testing.assert_allclose(pruned, full, atol=1e-9)
    assert fewer < every


def test_alphabeta_never_loses_on_classic():
    assert analyse("alphabeta", game="classic").exploitability == 0


def test_strength_on_ultimate():
    assert score("alphabeta", "random", "ultimate") >= 0.9
    assert score("mcts", "random", "ultimate") >= 0.98


def test_an_evaluation_from_a_file(rng):
    Path("mine.py").write_text("def edge(board): return board[7]\ndef wild(board): return 1e9")
    position = Positions.from_boards(".........", game="classic")
    assert agents.make("alphabeta:depth=1,evaluation=mine.py:edge").policy(position, rng)[0, 7] == 1
    with pytest.raises(PttError, match="within ±500"):
        agents.make("alphabeta:evaluation=mine.py:wild").policy(position, rng)


def test_limits(refused):
    assert "depth must be at most 7" in refused("explain", "alphabeta:depth=8")
    assert "at most 200,000" in refused("explain", "mcts:simulations=1e9")


def test_mcts_finds_the_best_move_under_odds(rng):
    positions = Positions.from_boards(["x....o...", "oo..x...x", "xox..oxo."], GRID)
    policy = agents.make("mcts:simulations=2e4").policy(positions, rng)
    assert policy.argmax(1).tolist() == [2, 2, 4]


@pytest.mark.parametrize("tie", [0, 1])
def test_forward_sampling_estimates_random_play(tie, rng):
    position = Positions.from_boards(".........", game="classic")
    scores = agents.make(f"forward-sampling:samples=2e4,tie={tie}").scores(position, rng)
    assert scores.mean() == pytest.approx(0.5849 + tie * 0.127, abs=0.005)


@pytest.mark.parametrize(
    ("name", "mine", "replies"),
    [
        ("line-weights", [3, 7, 9, 6], [5, 1, 8]),
        ("forward-sampling:samples=1e5", [3, 7, 9, 6], [5, 1, 8]),
    ],
)
def test_the_games_in_the_manual_that_beat_the_unbeatable(name, mine, replies, rng):
    """Among equally good replies it may take the mirror image, so each is checked to be a best."""
    agent = agents.make(name)
    board = np.zeros(9, int)
    for cell, reply in zip(mine, replies, strict=False):
        board[cell - 1] = -1
        scores = agent.scores(Positions.from_boards([board], game="classic"), rng)[0]
        assert scores[reply - 1] >= np.nanmax(scores) - 0.01
        board[reply - 1] = 1
    board[mine[-1] - 1] = -1
    assert plain.winner(tuple(board)) == -1
