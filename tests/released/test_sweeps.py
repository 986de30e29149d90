"""`ptt sweep`."""

from pathlib import Path

import pytest

from tests.released.interface import FILES, KEYS
from train import td

SWEEP = """
algorithm = "td"
seeds = [0]

[settings]
game = "classic"
episodes = 100

[vary]
epsilon = ["default"]
"""


def test_a_sweep_resumed_with_more_and_then_replaced(ptt, refused, read):
    Path("s.toml").write_text(SWEEP)
    Path("more.toml").write_text(SWEEP.replace("[0]", "[0, 1]").replace('"]', '", 0.9]'))
    assert "epsilon=default" in ptt("sweep s.toml --out s --workers 1 --quiet")
    assert FILES["sweep"] <= {path.name for path in Path("s").iterdir()}
    first = read("s/sweep.json")["variants"][0]["figures"]["regret on classic"]
    assert "--force" in refused("sweep s.toml --out s")
    ptt("sweep more.toml --out s --resume --workers 1")
    record = read("s/sweep.json")
    assert KEYS["sweep"] | KEYS["record"] <= set(record)
    assert record["seeds"] == [0, 1]
    assert all(KEYS["sweep variant"] <= set(variant) for variant in record["variants"])
    found = {variant["label"]: variant["config"]["epsilon"] for variant in record["variants"]}
    assert found == {"epsilon=default": td.Config().epsilon, "epsilon=0.9": 0.9}
    figure = record["variants"][0]["figures"]["regret on classic"]
    assert KEYS["sweep figure"] <= set(figure)
    assert figure["seeds"][0] == first["mean"]
    assert figure["mean"] == pytest.approx(sum(figure["seeds"]) / 2)
    ptt("sweep s.toml --out s --force --workers 1")
    (run,) = map(read, Path("s/runs").rglob("run.json"))
    assert (run["algorithm"], run["done"], run["config"]["game"]) == ("td", 100, "classic")
