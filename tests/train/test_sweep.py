import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from evaluate import Tracker
from tests.support import ROOT
from train import sweep, td

CONFIG = """algorithm = "td"
seeds = [0, 1]
[settings]
game = "classic"
episodes = 3000
[vary]
epsilon = [0, "default"]
"""


def variants(folder):
    return json.loads(Path(folder, "sweep.json").read_text())["variants"]


def test_a_sweep_equals_its_runs_and_resumes(ptt):
    Path("s.toml").write_text(CONFIG)
    assert "epsilon=default" in ptt("sweep", "s.toml", "--out", "s", "--workers", 2)
    alone = [td.train(td.Config(game="classic", episodes=3000, seed=s)).results[0] for s in (0, 1)]
    found = variants("s")
    assert found[1]["figures"]["regret on classic"]["mean"] == np.mean([r["regret"] for r in alone])
    assert Image.open("s/sweep.png").width > 500

    kept = Path("s/runs/epsilon=0/seed-0/weights.npz")
    written = kept.stat().st_mtime_ns
    shutil.rmtree("s/runs/epsilon=0/seed-1")
    ptt("sweep", "s.toml", "--out", "s", "--resume")
    assert (variants("s"), kept.stat().st_mtime_ns) == (found, written)


def test_grid_files_are_told_apart_and_a_change_is_noticed(ptt, refused):
    Path("a").mkdir()
    for name in ("a/g.csv", "a_g.csv"):
        Path(name).write_text("0.8,0.1,0.1\n" * 9)
    vary = 'vary = {grid = ["a/g.csv", "a_g.csv"], episodes = [100]}'
    Path("s.toml").write_text(f'algorithm = "td"\n{vary}')
    assert "One seed" in ptt("sweep", "s.toml", "--out", "s", "--workers", 1)
    Path("a/g.csv").write_text("0.7,0.2,0.1\n" * 9)
    assert "has changed" in refused("sweep", "s.toml", "--out", "s", "--resume")


def test_settings_are_compared_on_validation_grids_and_on_the_benchmark_only_if_asked(ptt):
    def results():
        return json.loads(Path("s/runs/td/seed-0/run.json").read_text())["results"]

    Path("s.toml").write_text('algorithm = "td"\nsettings = {episodes = 1000}')
    assert "benchmark" not in ptt("sweep", "s.toml", "--out", "s", "--workers", 1)
    assert {(row["on"], row["grids"]) for row in results()} == {("validation grids", 1000)}
    validated = variants("s")[0]["figures"]["regret on validation grids"]["mean"]
    tracker = Tracker(grids=1000)
    assert tracker.record(0, "s/runs/td/seed-0")["regret"] == pytest.approx(validated)

    ptt("sweep", "--out", "s", "--resume", "--benchmark")
    ((name, figure),) = variants("s")[0]["figures"].items()
    assert name == "regret on the benchmark"
    assert figure["mean"] == pytest.approx(td.train(td.Config(episodes=1000)).results[0].regret)
    assert {row["on"] for row in results()} == {"validation grids", "the benchmark"}


def test_on_a_dask_cluster(ptt):
    distributed = pytest.importorskip("distributed")
    Path("s.toml").write_text(CONFIG)
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        ptt("sweep", "s.toml", "--out", "far", "--scheduler", cluster.scheduler_address)
    ptt("sweep", "s.toml", "--out", "near", "--workers", 1)
    assert variants("far") == variants("near")


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/sweep*")), ids=lambda f: f.name)
def test_shipped_configs_are_read(file):
    assert len(sweep._read_variants(file)) > 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"td"', '"tdd"', "did you mean 'td'"),
        ("epsilon", "epsilom", "did you mean 'epsilon'"),
        ("[0, 1]", "[1, 1]", "list of different values"),
        ("[0, 1]", "3", "list of different values"),
        ('epsilon = [0, "default"]', 'opponent = ["sun", "randm"]', "did you mean 'random'"),
        ('"classic"', '"ultimate"', "is not solved"),
        ("game", "out", "sets out for each run"),
    ],
)
def test_mistakes(old, new, cause, refused):
    Path("s.toml").write_text(CONFIG.replace(old, new))
    assert cause in refused("sweep", "s.toml")
    assert not Path("runs").exists()
