"""`ptt solve`, `ptt explain`, `ptt exact`, `evaluate.analyse` and `evaluate.Tracker`."""

import numpy as np
import pytest

from evaluate import Tracker, analyse
from ptt_env import sample_grids, solve
from tests.released.interface import KEYS

BOARD = "x...o...."


def test_solve(ptt, ptt_json, grid):
    found, solution = ptt_json("solve --grid grid.csv --board", BOARD), solve(grid)
    values = solution.moves(BOARD)
    assert KEYS["solve"] <= set(found)
    assert found["value"] == pytest.approx(solution.value(BOARD))
    assert found["moves"] == pytest.approx({str(n + 1): values[n] for n in (1, 2, 3, 5, 6, 7, 8)})
    assert found["best"] == [np.nanargmax(values) + 1]
    assert f"{solution.value():.4f}" in ptt("solve --grid pool.json --pick 2")
    assert ptt_json("solve --game classic")["value"] == 0.5
    sampled = solve(sample_grids(1, "sun", seed=4)[0])
    assert ptt_json("solve --grid sun --seed 4")["value"] == pytest.approx(sampled.value())


def test_explain(ptt, ptt_json, grid):
    found = ptt_json("explain win-fast --grid pool.json --pick 2 --board xox..oxo.")
    assert KEYS["explain"] | KEYS["explain strategy"] <= set(found)
    assert all(KEYS["explain move"] <= set(move) for move in found["moves"])
    assert (found["agent"], found["detail"]) == ("win-fast", "engine=compiled")
    assert found["candidates"] == [4, 5]
    assert [1, 4, 7] in found["counted_lines"]
    assert [move["action"] for move in found["moves"]] == [3, 4, 8]
    assert [move["move"] for move in found["moves"]] == ["cell 4", "cell 5", "cell 9"]
    assert [move["probability"] for move in found["moves"]] == [0, 1, 0]
    values = solve(grid).moves("xox..oxo.")[[3, 4, 8]]
    assert [move["optimal"] for move in found["moves"]] == pytest.approx(values)
    assert ptt("explain sun --seed 1") == ptt("explain sun --seed 1") != ptt("explain sun --seed 2")
    assert "query(" in ptt("explain win-fast --program")


@pytest.mark.parametrize(("rule", "count"), [("standard", 9), ("free", 81)])
def test_explain_on_ultimate(rule, count, ptt_json):
    found = ptt_json("explain random --game ultimate --rule", rule, "--board", "." * 81 + "@5")
    assert len(found["moves"]) == count


def test_exact_and_analyse_give_the_same_figures(ptt_json, grid):
    line = "exact sun optimal --against random --grid sun --grids 3 --seed 2 --blunders 1"
    printed, perfect = ptt_json(line)
    result = analyse("sun", against="random", grid="sun", grids=3, seed=2, blunders=1)
    assert KEYS["exact"] <= set(printed)
    for key in KEYS["exact"] - {"first", "second", "blunders", "margins", "details"}:
        assert getattr(result, key) == pytest.approx(printed[key])
    assert (result.agent, result.against, result.grids) == ("sun", "random", 3)
    assert result.details == printed["details"]
    seats = (result.first, printed["first"]), (result.second, printed["second"])
    for figures, shown in ((result, printed), *seats):
        assert KEYS["figures"] <= set(shown)
        for key in KEYS["margins"]:
            assert getattr(figures, key) == pytest.approx(shown[key])
            assert figures.margins[key] == pytest.approx(shown["margins"][key])
    (blunder,), (shown,) = result.blunders, printed["blunders"]
    for key in KEYS["blunder"]:
        assert getattr(blunder, key) == shown[key]
    assert (perfect["agent"], perfect["regret"], perfect["blunders"]) == ("optimal", 0, [])
    assert KEYS["figures"] <= set(perfect["difference"])


def test_exact_by_default_is_against_optimal_on_the_benchmark(ptt, ptt_json):
    (found,) = ptt_json("exact random --grids 4")
    assert (found["against"], len(found["blunders"])) == ("optimal", 2)
    assert found["regret"] == pytest.approx(0.282902, abs=1e-6)
    assert analyse("random", grid="benchmark", grids=4).score == pytest.approx(found["score"])
    assert "0.4363" in ptt("exact random --game classic")


def test_a_tracker_takes_its_grid_and_its_unit(grid):
    tracker = Tracker(grid=grid, exploitability=True, unit="games")
    point = tracker.record(10, "sun")
    exact = analyse("sun", grid=grid)
    assert tracker.curve == [point]
    assert point["games"] == 10
    assert point["regret"] == pytest.approx(exact.regret)
    assert point["exploitability"] == pytest.approx(exact.exploitability)
