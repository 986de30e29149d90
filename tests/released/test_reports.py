"""`ptt report`."""

from pathlib import Path

import pytest

from evaluate import analyse
from tests.released.folders import copy
from tests.released.interface import FILES, KEYS

TEST_SETS = ["benchmark", "traps", "sticky", "sharp", "wild"]


def test_the_keys_the_files_and_the_figures(ptt_json, read):
    copy("491ced9/td", "run")
    card = ptt_json("report mine=run --grids 2 --quiet")
    assert FILES["report"] <= {path.name for path in Path("runs/report-1").iterdir()}
    stored = read("runs/report-1/report.json")
    assert KEYS["record"] <= set(stored)
    assert all(card[key] == stored[key] for key in KEYS["report"])
    assert (card["game"], card["agents"]) == ("probabilistic", ["mine"])
    assert {"ppo", "td", "best-odds", "random"} <= set(card["references"])
    assert [test["name"] for test in card["tests"]] == TEST_SETS
    for test, shifted in zip(card["tests"], TEST_SETS, strict=True):
        grid = "benchmark" if shifted == "benchmark" else f"benchmark-{shifted}"
        found, exact = test["regrets"]["mine"], analyse("run", grid=grid, grids=2, blunders=0)
        assert KEYS["report test"] <= set(test)
        assert KEYS["report regret"] <= set(found)
        assert (found["regret"], found["estimated"]) == (pytest.approx(exact.regret), False)
    details, regret = card["details"]["mine"], card["tests"][0]["regrets"]["mine"]["regret"]
    assert KEYS["report details"] <= set(details)
    assert KEYS["report grid"] <= set(details["worst_grids"][0])
    assert KEYS["blunder"] <= set(details["blunders"][0])
    assert sum(details["by_grid"]) / 2 == pytest.approx(regret)
    assert sum(details["regret_by_marks"]) == pytest.approx(regret)
    assert details["curve"][-1]["episodes"] == read("run/run.json")["done"]


def test_game_references_and_force(ptt, refused, read):
    line = "report random --game classic --references optimal --out r"
    assert "0.4363" in ptt(line)
    assert "--force" in refused(line)
    ptt(line.replace("random", "sun"), "--force")
    (test,) = read("r/report.json")["tests"]
    assert set(test["regrets"]) == {"sun", "optimal"}
    assert "ultimate" in refused("report random --game ultimate")
