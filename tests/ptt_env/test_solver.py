import numpy as np
import pytest

from ptt_env import PttError, sample_grids, solve
from ptt_env.games import get_game
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch
from tests import plain
from tests.support import REFERENCE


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
