import functools
import hashlib
import itertools
import json

import gymnasium as gym
import numpy as np
import pytest

from benchmarks.positions import random_positions
from ptt_env import PttError, sample_grids, solve, symmetries
from ptt_env.games import get_game
from ptt_env.rules.base import GOOD, LIVE, LOST, TIED
from ptt_env.solver.backward import GraphSolver
from ptt_env.solver.packed import PackedSolver
from tests import plain
from tests.support import DATA, GRID_FILE

REFERENCE = json.loads((DATA / "larger-boards.json").read_text())  # from an independent solver
SHAPES = [(3, 4, 3), (4, 4, 3), (4, 4, 4), (5, 3, 3), (7, 2, 3), (1, 13, 4), (2, 8, 5)]
BENCHMARKS = {"3x4": "c046f27b468c2b87", "4x4": "a27a3964a48c23f5", "4x4-4": "5f668aa1dfe27cfb"}


def name_of(shape, kind="probabilistic"):
    return "{}-{}x{}-{}".format(kind, *shape)


@pytest.mark.parametrize("game", REFERENCE)
def test_reference_values(game):
    solution = solve(REFERENCE[game]["grid"], game=game, workers=2)
    for board, known in REFERENCE[game]["moves"].items():
        moves = {str(n): v for n, v in enumerate(solution.moves(board), 1) if not np.isnan(v)}
        assert moves == pytest.approx(known, abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES, ids=name_of)
def test_late_boards_equal_the_plain_solver(shape, rng):
    game, rules = get_game(name_of(shape)), plain.Rectangle(*shape)
    grid = rng.dirichlet([1, 0.6, 1], size=game.cells)  # no two cells have equal neutral odds
    boards = rng.choice([1, -1, 0], size=(200_000, game.cells), p=[0.35, 0.35, 0.3]).tolist()
    late = (board for board in map(tuple, boards) if board.count(0) <= 6)
    live = list(itertools.islice((board for board in late if rules.winner(board) is None), 12))
    value = plain.solver(grid.tolist(), rules.winner, rules.legal)
    assert len(live) == 12
    np.testing.assert_allclose(
        solve(grid, game=game.name).value(live), [*map(value, live)], atol=1e-9, rtol=0
    )


@pytest.mark.parametrize("name", ["probabilistic", "probabilistic-2x5", "probabilistic-1x2-2"])
@pytest.mark.parametrize(("count", "workers"), [(1, 1), (1, 3), (3, 2)])
def test_the_two_solvers_agree_on_every_board(name, count, workers):
    game, found = get_game(name), []
    grids, states = sample_grids(count, "wild", game=name), GraphSolver(game).graph.states
    for solver in GraphSolver(game), PackedSolver(game):
        tables = np.full((count, solver.table_size), np.nan)
        solver.solve(grids, np.arange(count), tables, workers)
        found.append(solver.move_values(states, grids, np.arange(len(states)) % count, tables))
    np.testing.assert_allclose(*found, atol=1e-12, rtol=0)


@pytest.mark.parametrize(("shape", "value"), [("3x3", 0.5), ("3x4", 1), ("4x4", 1), ("4x4-4", 0.5)])
def test_known_results_without_odds(shape, value):
    game = f"classic-{shape}"
    assert solve(sample_grids(1, game=game)[0], game=game).value() == value


@pytest.mark.parametrize("shape", SHAPES, ids=name_of)
def test_agrees_with_open_spiels_mnk_move_for_move(shape, rng):
    pyspiel, game = pytest.importorskip("pyspiel"), get_game(name_of(shape, "classic"))
    peer = pyspiel.load_game("mnk", {"n": shape[0], "m": shape[1], "k": shape[2]})
    for _ in range(200):
        ours, theirs = game.start, peer.new_initial_state()
        while not theirs.is_terminal():
            assert ours.result() == LIVE
            assert np.flatnonzero(game.legal(ours)).tolist() == theirs.legal_actions()
            theirs.apply_action(action := int(rng.choice(theirs.legal_actions())))
            ours = ours.play(action, GOOD)
        assert ours.result() == (LOST if any(theirs.returns()) else TIED)


@pytest.mark.parametrize(("game", "count"), [("probabilistic-3x4", 4), ("probabilistic-2x2-2", 8)])
def test_symmetries_keep_the_values(game, count):
    grid, boards = sample_grids(1, game=game)[0], random_positions(game, 10).board
    moves, turns = functools.partial(solve, game=game), symmetries(game)
    assert len(turns) == count
    for turn in turns:
        turned = moves(turn.grid(grid)).moves(turn.board(boards))
        np.testing.assert_allclose(turned, turn.board(moves(grid).moves(boards)), atol=1e-12)


@pytest.mark.parametrize("shape", BENCHMARKS)
def test_the_rungs_benchmarks_never_change(shape):
    grids = sample_grids(
        1000 if shape == "3x4" else 100, "benchmark", game=f"probabilistic-{shape}"
    )
    twentieths = np.rint(grids * 20).astype(np.uint8)
    assert hashlib.sha256(twentieths.tobytes()).hexdigest()[:16] == BENCHMARKS[shape]


def test_a_game_has_one_usual_name_and_any_id_reaches_it():
    assert get_game("probabilistic-4x4-3") is get_game("probabilistic-4x4")
    assert get_game("classic-3x3") is get_game("classic")
    env = gym.make("ptt/ProbabilisticTicTacToe4x4-v1", game="classic-2x5", render_mode="rgb_array")
    assert env.reset(seed=0)[0].shape == (60,)
    assert env.render().shape == (416, 736, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["solve", "--game", "classic-2x2"], "must fit the board"),
        (["solve", "--game", "classic-4x4-1"], "at least 2 cells"),
        (["solve", "--game", "probabilistic-5x5"], "25 cells, but a board has 1 to 16"),
        (["solve", "--game", "probabilistic-0x4"], "0 cells"),
        (
            ["solve", "--game", "probabilistic-3x4", "--grid", GRID_FILE],
            "9 cells, but a grid needs 12",
        ),
        (["solve", "--game", "probabilistic-2x5", "--grid", "benchmark"], "has no benchmark"),
        (["exact", "td", "--game", "probabilistic-3x4"], "td does not play probabilistic-3x4"),
        (["exact", "sun", "--game", "classic-4x4"], "sun does not play classic-4x4"),
        (["exact", "random", "--game", "classic-4x4", "--exploitability"], "too many boards"),
        (["train td", "--game", "probabilistic-4x4"], "too many boards"),
    ],
)
def test_mistakes(words, cause, refused):
    assert cause in refused(*words)


def test_what_cannot_fit_is_refused_with_what_would_work():
    with pytest.raises(PttError, match=r"344 MB each .* a pool of"):
        gym.make_vec("ptt/ProbabilisticTicTacToe4x4-v1", 100_000, opponent="optimal")


def test_many_envs_share_the_solution_of_a_pool():
    envs = gym.make_vec(
        "ptt/ProbabilisticTicTacToe4x4-v1",
        1000,
        game="classic-4x4",
        opponent="optimal",
        first="opponent",
    )
    _, info = envs.reset(seed=0)
    rewards = 0
    for _ in range(2):
        _, reward, _, _, info = envs.step(info["action_mask"].argmax(axis=1))
        rewards += reward
    assert rewards.max() <= 0 > rewards.min()
