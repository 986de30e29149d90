import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from evaluate import Tracker, analyse, plot_curves
from evaluate.arena.trial import TRIAL_GRIDS
from ptt_env import PttError, sample_grids
from ptt_env.solver.backward import GraphSolver


def lowest(position):
    return position.legal.argmax()


def test_it_records_exact_regret_and_solves_once(monkeypatch):
    pool = sample_grids(5)
    tracker, expected = Tracker(grid=pool), analyse(lowest, grid=pool, declare_exact=True).regret
    tracker.record(0, "sun")
    monkeypatch.setattr(GraphSolver, "solve", None)
    assert tracker.record(1e3, lowest) == {"samples": 1000, "regret": pytest.approx(expected)}
    tracker.save("deep/mine")
    rows = list(csv.DictReader(Path("deep/mine/curve.csv").read_text().splitlines()))
    assert [{key: float(value) for key, value in row.items()} for row in rows] == tracker.curve
    assert Image.open("deep/mine/curve.png").width > 500


def test_its_grids_are_not_the_benchmarks():
    seen = []
    Tracker().record(0, lambda position: seen.append(position.grid.tobytes()) or lowest(position))
    assert len(set(seen)) == 32 + TRIAL_GRIDS
    assert not set(seen) & {grid.tobytes() for grid in sample_grids(1000, "benchmark")}


def test_seeds_are_drawn_as_a_mean_with_a_band(monkeypatch):
    seeds, drawn = [Tracker(grids=2) for _ in range(2)], []
    for tracker, name in zip(seeds, ("td", "sun"), strict=True):
        tracker.record(0, "random")
        tracker.record(10, name)
    seeds[1].save("second")
    monkeypatch.setattr("evaluate.analysis.curves.save_plot", lambda axes, _: drawn.append(axes))
    plot_curves({"mine": [seeds[0], "second"]}, "both.png")
    mean = np.mean([tracker.curve[-1]["regret"] for tracker in seeds])
    assert drawn[0].lines[0].get_ydata()[-1] == pytest.approx(mean)
    assert "2 seeds" in drawn[0].get_title()


def test_curves_of_other_units_or_games_say_so(ptt, monkeypatch):
    drawn, mine, other = [], Tracker(grids=1), Tracker("classic", unit="epochs")
    ptt("train td", "--episodes", 100, "--game", "classic", "--out", "run")
    for tracker in mine, other:
        tracker.record(10, "random")
    monkeypatch.setattr("evaluate.analysis.curves.save_plot", lambda axes, _: drawn.append(axes))
    plot_curves([mine, "run"], "counted.png")  # a run has its samples too
    plot_curves({"_a": other, "b": ["run"]}, "uncounted.png")
    labels = [[axes.get_xlabel(), *axes.get_legend_handles_labels()[1]] for axes in drawn]
    assert labels[0] == ["samples", "run 1 (probabilistic)", "run (classic)"]
    assert drawn[0].lines[1].get_xdata()[-1] > 500
    assert labels[1] == ["epochs or episodes", " _a (in epochs)", "b (in episodes)"]
    with pytest.raises(PttError, match="cannot share an axis"):
        plot_curves([mine, [{"samples": 0, "score against random": 0.5}]], "mixed.png")
    with pytest.raises(PttError, match="a curve is a Tracker"):
        plot_curves([0.3, 0.2], "numbers.png")


@pytest.mark.parametrize(
    ("kind", "start"), [("pdf", b"%PDF"), ("SVG", b"<?xml"), ("x", b"\x89PNG")]
)
def test_a_plot_has_the_format_of_its_name(kind, start):
    plot_curves([{"samples": 0, "regret": 0.3}, {"samples": 9, "regret": 0.1}], f"plot.{kind}")
    assert Path(f"plot.{kind}").read_bytes().startswith(start)


def test_an_unsolved_game_is_measured_against_random():
    assert Tracker("ultimate").record(0, "alphabeta:depth=2")["score against random"] > 0.7


def test_mistakes():
    tracker = Tracker(grids=2)
    with pytest.raises(PttError, match="nothing to save"):
        tracker.save("out")
    with pytest.raises(PttError, match="answers the same board differently"):
        tracker.record(0, lambda position: position.rng.choice(position.legal.nonzero()[0]))
    tracker.record(5, "td")
    with pytest.raises(PttError, match="a new Tracker"):
        tracker.record(0, "td")
    with pytest.raises(PttError, match="no such file"):
        plot_curves({"mine": ["nowhere"]}, "out.png")


@pytest.mark.parametrize("algorithm", ["MaskablePPO", "DQN"])
def test_the_callback_measures_the_model_as_its_zip_plays(algorithm):
    contrib, sb3 = pytest.importorskip("sb3_contrib"), pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.logger import configure

    from evaluate.sb3 import RegretCallback
    from ptt_env.sb3 import make_vec_env

    made = getattr(contrib, algorithm, None) or getattr(sb3, algorithm)
    options = {"buffer_size": 1000} if algorithm == "DQN" else {"n_steps": 32}
    model = made("MlpPolicy", make_vec_env(n_envs=8, seed=0), seed=0, **options)
    callback = RegretCallback(every=256, grids=4, out="curve")
    model.learn(512, callback=callback).save("mine.zip")
    assert [point["steps"] for point in callback.tracker.curve] == [0, 256, 512]
    expected = Tracker(grids=4).record(0, "mine.zip")["regret"]
    assert callback.tracker.curve[-1]["regret"] == pytest.approx(expected, abs=1e-4)
    assert Path("curve/curve.png").exists()

    model.set_logger(configure("logs", ["csv"]))
    model.learn(256, callback=callback)
    assert [point["steps"] for point in callback.tracker.curve][3:] == [768]
    *_, last = csv.DictReader(Path("logs/progress.csv").read_text().splitlines())
    assert float(last["validation/regret"]) == callback.tracker.curve[-1]["regret"]
