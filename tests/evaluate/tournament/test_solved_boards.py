"""Tournaments and grading with exact regret, and on boards whose solutions are large."""

import json
from pathlib import Path

import pytest

from evaluate import analyse, run_tournament
from ptt_env import PttError
from ptt_env.solver.packed import PackedSolver

LOWEST = "def agent(position): return position.legal.argmax()"
LARGE = "probabilistic-2x7"


def lowest(position):
    return position.legal.argmax()


@pytest.fixture
def solved(monkeypatch):
    """The grids that are solved in this process, where each is taken to be large."""
    grids, solve = [], PackedSolver.solve

    def spy(solver, batch, rows, *rest):
        grids.extend(grid.tobytes() for grid in batch[rows])
        solve(solver, batch, rows, *rest)

    monkeypatch.setattr(PackedSolver, "solve", spy)
    monkeypatch.setattr("evaluate.arena.duels.BLOCK_BYTES", 1)
    return grids


def test_a_declared_function_gets_exact_regret_from_reachable_boards():
    settings = {"games": 4, "grids": 3, "exact": True, "exploitability": False, "workers": 1}
    board = run_tournament([lowest, "sun"], declare_exact=True, **settings)
    (mine,) = (agent for agent in board.agents if agent.name == "lowest")
    expected = analyse(lowest, against="sun", grids=3, declare_exact=True)
    assert mine.exact.regret == pytest.approx(expected.regret)
    assert board.pairings[0].exact.score == pytest.approx(expected.score)
    assert "exploitability" not in str(board)
    assert "No exact figures for lowest" in str(run_tournament([lowest, "sun"], **settings))


def test_a_large_grid_is_solved_once_for_all_its_games(solved):
    roster = ["optimal", "best-odds", "mcts:simulations=10"]
    board = run_tournament(roster, game=LARGE, games=12, grids=2, workers=1)
    assert len(solved) == len(set(solved)) == 2
    assert board.agents[0].name == "optimal"
    assert all(pairing.luck_free_score is not None for pairing in board.pairings)


def test_an_agent_that_reaches_too_many_boards_keeps_its_estimate(monkeypatch):
    monkeypatch.setattr("evaluate.analysis.reach.MOST_MOVES", 200_000)
    settings = {"game": LARGE, "games": 4, "grids": 1, "exact": True, "workers": 1}
    found = {a.name: a for a in run_tournament(["random", "line-weights"], **settings).agents}
    assert "too many boards" in found["random"].exact_failure
    assert found["random"].regret > 0
    assert found["line-weights"].exact.regret > 0


def test_workers_are_sized_by_the_free_memory(monkeypatch):
    from evaluate.arena.workers import count_workers
    from evaluate.tournament.config import Config

    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    for module in ("evaluate.arena.workers", "ptt_support.memory"):
        monkeypatch.setattr(f"{module}.free_memory", lambda: 2 * 10**9)
    assert count_workers(Config(game="probabilistic-4x4"), False) == 3
    with pytest.raises(PttError, match="8 workers on probabilistic-4x4 would take"):
        run_tournament(["random", "optimal"], game="probabilistic-4x4", workers=8)


def test_a_class_shares_the_solutions_and_is_graded_as_if_alone(ptt, solved):
    def grade(folder, *names):
        Path(folder).mkdir()
        for name in names:
            Path(folder, f"{name}.py").write_text(LOWEST)
        words = ("--game", LARGE, "--games", 8, "--grids", 2, "--workers", 1, "--json")
        return json.loads(ptt("grade", folder, "--out", f"{folder}-grades", *words))

    together = grade("class", "a", "b", "c")
    assert len(solved) == 2
    assert grade("alone", "b") == together[1:2]


def test_grading_gives_exact_regret_where_it_can(ptt):
    Path("class").mkdir()
    Path("class/steady.py").write_text(LOWEST)
    Path("class/drawing.py").write_text("def agent(p): return p.rng.choice(p.legal.nonzero()[0])")
    words = ("--games", 10, "--exact", "--declare-exact", "--workers", 1, "--json")
    drawing, steady = json.loads(ptt("grade", "class", "--out", "grades", *words))
    expected = analyse(lowest, grid="abraham", grids=5, declare_exact=True, exploitability=False)
    assert steady["regret"] == round(expected.regret, 4)
    assert steady["notes"] == "5 grids are too few to trust the margin"
    assert drawing["notes"] == "regret is an estimate"


def test_epsilon_reaches_a_users_file():
    Path("mine.py").write_text(LOWEST)
    roster = ["noisy=mine.py:epsilon=1", "random"]
    settings = {"games": 4, "grids": 1, "exact": True, "declare_exact": True, "workers": 1}
    first, second = run_tournament(roster, **settings).agents
    assert first.exact.regret == pytest.approx(second.exact.regret)
