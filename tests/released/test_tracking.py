"""`evaluate.Tracker`, `evaluate.plot_curves` and `evaluate.sb3.RegretCallback`."""

import csv
from pathlib import Path

import pytest
from PIL import Image

from evaluate import Tracker, analyse, plot_curves
from ptt_env import PttError, as_agent


@as_agent(batched=True)
def lowest(positions):
    return positions.legal.argmax(axis=1)


def column(folder, name):
    with Path(folder, "curve.csv").open(newline="") as file:
        return [float(row[name]) for row in csv.DictReader(file)]


def test_a_tracker_gives_the_exact_figures(grid):
    tracker = Tracker(grid=grid, exploitability=True, unit="games")
    points = [tracker.record(0, lowest), tracker.record(10, "optimal")]
    exact = analyse(lowest, grid=grid, declare_exact=True)
    assert tracker.curve == points
    assert [point["games"] for point in points] == [0, 10]
    for name in ("regret", "exploitability"):
        assert [point[name] for point in points] == pytest.approx([getattr(exact, name), 0])
    with pytest.raises(PttError):
        tracker.record(5, lowest)


def test_the_validation_grids_stay_the_same():
    assert Tracker().record(0, "best-odds")["regret"] == pytest.approx(0.079352, abs=1e-6)
    assert Tracker(grids=2).record(0, "best-odds")["regret"] == pytest.approx(0.080595, abs=1e-6)


def test_a_tracker_on_ultimate_plays_against_random():
    point = Tracker("ultimate", rule="free").record(0, "random")
    assert point["score against random"] == pytest.approx(0.5, abs=0.15)


def test_saving_and_plotting():
    tracker = Tracker("classic")
    for samples, agent in enumerate(["random", "optimal"]):
        tracker.record(samples, agent)
    tracker.save("seed-0")
    assert column("seed-0", "samples") == [0, 1]
    assert column("seed-0", "regret") == pytest.approx([0.436324, 0], abs=1e-6)
    plot_curves({"mine": ["seed-0", tracker]}, "mean.png")
    for file in ("seed-0/curve.png", "mean.png"):
        with Image.open(file) as picture:
            assert picture.format == "PNG"


def test_the_callback(grid):
    contrib = pytest.importorskip("sb3_contrib")
    from stable_baselines3.common.logger import configure

    from evaluate.sb3 import RegretCallback
    from ptt_env.sb3 import make_vec_env

    callback = RegretCallback(every=32, out="curve", grid=grid)
    model = contrib.MaskablePPO("MlpPolicy", make_vec_env(n_envs=4), n_steps=8, batch_size=32)
    model.set_logger(configure("log", ["csv"]))
    model.learn(64, callback=callback).save("mine.zip")
    curve = callback.tracker.curve
    assert [point["steps"] for point in curve] == column("curve", "steps") == [0, 32, 64]
    assert curve[-1]["regret"] == pytest.approx(analyse("mine.zip", grid=grid).regret)
    assert "validation/regret" in Path("log/progress.csv").read_text()
