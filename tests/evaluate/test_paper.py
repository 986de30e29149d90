import json

import pytest
from PIL import Image

# Win rates from an independent implementation, on 1,000 other grids.
EXPECTED = [65.0, 65.6, 60.9, 60.3, 36.6, 37.3, 31.6, 31.8, 64.8, 35.2, 24.0]


def test_played_and_exact_rates_agree_and_disagreements_are_marked(ptt):
    rows = json.loads(ptt("paper", "--grids", 64, "--games", 4000, "--json"))["pairings"]
    for row, expected in zip(rows, EXPECTED, strict=True):
        played, exact = row["played"]["win"], row["exact"]["win"]
        assert exact["rate"] == pytest.approx(expected / 100, abs=2 * exact["margin"])
        assert played["rate"] == pytest.approx(expected / 100, abs=2 * played["margin"])
    assert "win" in rows[2]["disagrees"]
    assert not rows[1]["disagrees"]
    assert Image.open("runs/paper-1/paper.png").width > 500


def test_the_table_names_the_engine(ptt):
    assert "engine=compiled" in ptt("paper", "--grids", 2, "--games", 4, "--workers", 1)
    assert "win-fast played with engine=compiled" in ptt("exact", "win-fast", "--grids", 1)


def test_a_few_games_claim_no_certainty(ptt):
    printed = ptt("paper", "--grids", 2, "--games", 4, "--workers", 1, "--json")
    played = [rate for row in json.loads(printed)["pairings"] for rate in row["played"].values()]
    assert any(rate["rate"] == 0 for rate in played)
    assert all(rate["margin"] > 0.1 for rate in played)
