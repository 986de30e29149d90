import numpy as np
import pytest

from benchmarks.positions import random_positions
from ptt_env import Positions, PttError, sample_grids, solve
from ptt_env.games import get_game
from ptt_env.games.game import board_text
from ptt_env.render.sketch import Sketch
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from tests import plain
from tests.support import GRID, REFERENCE


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_values(name):
    solution = solve(REFERENCE[name]["grid"])
    for board, known in REFERENCE[name]["boards"].items():
        moves = {str(n): v for n, v in enumerate(solution.moves(board), 1) if not np.isnan(v)}
        assert solution.value(board) == pytest.approx(known["value"], abs=1e-9)
        assert moves == pytest.approx(known["moves"], abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_every_board_equals_the_plain_solver(seed):
    grid = np.random.default_rng(seed).dirichlet([1, 0.6, 1], size=9)
    value, game = plain.solver(grid.tolist()), get_game("probabilistic")
    boards = (game.marks(game.start.load(row)) for row in graph_of(game).states.tolist())
    ours = GridBatch(game, grid[None]).tables(np.arange(1))[0, : len(graph_of(game).states)]
    np.testing.assert_allclose(ours, [value(tuple(b.tolist())) for b in boards], atol=1e-9, rtol=0)


def test_a_pool_equals_its_grids_solved_alone():
    grids = sample_grids(139)
    alone = [solve(grid).moves("x...o....") for grid in grids]
    np.testing.assert_array_equal(solve(grids).moves("x...o...."), alone)
    np.testing.assert_array_equal(solve(grids, workers=2).moves("x...o...."), alone)


def test_tied_moves_share_the_probability():
    policy = solve(REFERENCE["classic"]["grid"]).policy("....o....")
    assert policy.tolist() == [0.25, 0, 0.25, 0, 0, 0, 0.25, 0, 0.25]


def test_ultimate_grids_are_refused():
    with pytest.raises(PttError, match="81 cells"):
        solve(sample_grids(1, game="probabilistic-ultimate"))


def test_arrays_of_boards_equal_boards_one_by_one():
    boards, grids = random_positions("probabilistic", 5).board, sample_grids(2)
    for name in ("value", "moves", "policy"):
        alone = np.array(
            [[getattr(solve(grid), name)(board) for board in boards] for grid in grids]
        )
        np.testing.assert_array_equal(getattr(solve(grids), name)(boards), alone)
        for form in boards.tolist(), boards.reshape(5, 3, 3), [board_text(b) for b in boards]:
            np.testing.assert_array_equal(getattr(solve(grids[0]), name)(form), alone[0])
    assert isinstance(solve(grids[0]).value(boards[0].reshape(3, 3)), float)
    assert solve(grids[0]).moves(boards[:0]).shape == (0, 9)


@pytest.mark.parametrize("game", ["classic", "ultimate", "classic-4x4"])
def test_positions_from_an_array_equal_those_from_text(game):
    boards = random_positions(game, 30).board
    from_text = Positions.from_boards([board_text(board) for board in boards], game=game)
    assert (Positions.from_boards(boards, game=game).states == from_text.states).all()


@pytest.mark.parametrize(
    ("game", "faulty", "cause"),
    [
        ("classic", [1, 1, 1], "already over"),
        ("classic", [2], "a board is text"),
        ("classic", [0.5], "a board is text"),
        ("ultimate", [1, 1, 1, -1, -1, -1], "cannot arise"),
    ],
)
def test_a_faulty_board_among_many_is_named(game, faulty, cause):
    boards = np.zeros((3, get_game(game).cells))
    boards[2, : len(faulty)] = faulty
    with pytest.raises(PttError, match=rf"boards\[2\]: .*{cause}"):
        Positions.from_boards(boards, game=game)


@pytest.mark.parametrize("board", [{}, {"x": 4}, set(), b""])
def test_a_container_that_lists_no_boards_is_refused(board):
    for read in (solve(GRID).value, Positions.from_boards):
        with pytest.raises(PttError, match="board"):
            read(board)


def test_a_solution_and_a_position_draw_themselves_with_their_values():
    solution, position = solve(GRID), Positions.from_boards("x...o....", GRID)
    assert f"{solution.value():.4f} *" in repr(solution.draw())
    assert position._repr_png_() == solution.draw("x...o....")._repr_png_()
    assert solution._repr_png_() != Sketch(solution.draw().scene)._repr_png_()
