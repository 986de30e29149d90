"""Learning curves, as CSV and as plots."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.loading.run_files import RUN_FILE
from ptt_support.errors import PttError, brief
from ptt_support.intervals import margin
from ptt_support.plots import as_label, new_axes, save_plot
from ptt_support.storage import holds, read_record, reading, side_file, write_file
from ptt_support.textfiles import read_utf8

CURVE_FILES = ("curve.csv", "curve.png")
ESTIMATED = "estimated"  # the key that marks a point as an estimate
SAMPLES = "samples"  # a count that our trainers give beside their own

Point = dict[str, float]  # the count trained so far, then the figures measured there
Curve = list[Point]


def write_curve(folder: Path, curve: Curve) -> None:
    text = io.StringIO()
    keys = list(dict.fromkeys(key for point in curve for key in point))
    writer = csv.DictWriter(text, keys, lineterminator="\n")
    if curve:
        writer.writeheader()
    writer.writerows(point | {ESTIMATED: 1} if ESTIMATED in point else point for point in curve)
    with side_file(folder / CURVE_FILES[0]) as path:
        write_file(path, text.getvalue())


def read_curve(folder: Path) -> Curve:
    path = folder / CURVE_FILES[0]
    with reading(path):
        rows = csv.DictReader(read_utf8(path, limit_mb=64).splitlines())
        return [{name: float(value) for name, value in row.items() if value} for row in rows]


def draw_curve(curve: Curve, title: str) -> Any:
    """Axes with a line for each figure of one run."""
    unit, *others = curve[0]
    figures = [key for key in others if key not in (ESTIMATED, SAMPLES)]
    measure = "score given away" if "regret" in figures else "score"
    axes = new_axes(title, unit, f"{measure} on validation grids")
    for figure in figures:
        label = f"{figure}: {curve[-1][figure]:.4f}{_mark([curve])}"
        axes.plot(_counts(curve), [point[figure] for point in curve], marker=".", label=label)
    return _scaled(axes, curve)


def plot_curves(runs: Mapping[str, Any] | Sequence[Any], path: str | os.PathLike[str]) -> None:
    """Save a plot with a line for each label: the mean over its seeds, with a 95% band.

    A seed is a `Tracker`, or a folder that a tracker or a trainer saved. A plain list of them
    gives each a line of its own. The file's ending chooses its format.
    """
    if not isinstance(runs, Mapping):
        runs = {_label_of(seed, number): seed for number, seed in enumerate(_listed(runs), 1)}
    games = {label: {*map(_game_of, _listed(seeds))} - {None} for label, seeds in runs.items()}
    groups = {label: [_as_curve(seed) for seed in _listed(seeds)] for label, seeds in runs.items()}
    if not groups or not all(curves and all(curves) for curves in groups.values()):
        raise PttError("each label needs at least one curve, and each curve at least one point")
    every = [curve for curves in groups.values() for curve in curves]
    if len({_figure(curve) for curve in every}) > 1:
        raise PttError("regret and a score against random cannot share an axis; plot them apart")
    units = _units(every)
    if len(units) > 1 and all(SAMPLES in point for curve in every for point in curve):
        units = [SAMPLES]
        groups = {label: list(map(_in_samples, curves)) for label, curves in groups.items()}
    seeds = "/".join(map(str, sorted({len(curves) for curves in groups.values()})))
    title = "One seed" if seeds == "1" else f"Means over {seeds} seeds, with 95% intervals"
    axes = new_axes(title, " or ".join(units), f"{_figure(every[0])} on validation grids")
    has_several_games = len(set().union(*games.values())) > 1
    for label, curves in groups.items():
        # Where the curves differ in kind, each line says what it is.
        kinds = sorted(map(str, games[label])) if has_several_games else []
        if len(units) > 1:
            kinds += [f"in {unit}" for unit in _units(curves)]
        _draw_mean(axes, f"{label} ({', '.join(kinds)})" if kinds else str(label), curves)
    longest = max((curves[0] for curves in groups.values()), key=lambda curve: _counts(curve)[-1])
    save_plot(_scaled(axes, longest), Path(path))


def _listed(seeds: Any) -> Iterable[Any]:
    is_curve = isinstance(seeds, list) and seeds and isinstance(seeds[0], dict)
    return seeds if isinstance(seeds, list | tuple) and not is_curve else [seeds]


def _label_of(seed: Any, number: int) -> str:
    return os.fspath(seed) if isinstance(seed, str | os.PathLike) else f"run {number}"


def _game_of(seed: Any) -> str | None:
    if isinstance(seed, str | os.PathLike) and holds(Path(seed, RUN_FILE), "run"):
        return str(read_record(Path(seed, RUN_FILE), "run")["config"]["game"])
    return str(seed.game) if hasattr(seed, "game") else None


def _as_curve(seed: Any) -> Curve:
    curve = read_curve(Path(seed)) if isinstance(seed, str | os.PathLike) else seed
    points = getattr(curve, "curve", curve)
    if not isinstance(points, Iterable) or not all(isinstance(p, dict) for p in points):
        raise PttError(f"a curve is a Tracker, a folder or a list of points, not {brief(seed)}")
    return list(points)


def _units(curves: list[Curve]) -> list[str]:
    return list(dict.fromkeys(next(iter(curve[0])) for curve in curves))


def _in_samples(curve: Curve) -> Curve:
    """The same curve with samples as its count, which is the first key of each point."""
    figure = _figure(curve)
    return [{SAMPLES: point[SAMPLES], figure: point[figure]} | point for point in curve]


def _figure(curve: Curve) -> str:
    return "regret" if "regret" in curve[0] else list(curve[0])[1]


def _counts(curve: Curve) -> list[float]:
    return [next(iter(point.values())) for point in curve]


def _mark(curves: list[Curve]) -> str:
    estimated = [ESTIMATED in point for curve in curves for point in curve]
    if all(estimated):
        return " (estimates)"
    return " (some estimates)" if any(estimated) else ""


def _draw_mean(axes: Any, label: str, curves: list[Curve]) -> None:
    """Draw at the counts of the shortest curve, so that no seed is carried past its end."""
    counts = min(map(_counts, curves), key=lambda counts: counts[-1])
    lines = []
    for curve in curves:
        figures = [point[_figure(curve)] for point in curve]
        lines.append(np.interp(counts, _counts(curve), figures))
    values = np.array(lines)
    mean = values.mean(axis=0)
    spread = np.array([margin(column) or 0 for column in values.T])
    (line,) = axes.plot(counts, mean, marker=".", label=as_label(label) + _mark(curves))
    axes.fill_between(
        counts, mean - spread, mean + spread, color=line.get_color(), alpha=0.15, lw=0
    )


def _scaled(axes: Any, curve: Curve) -> Any:
    """Scales that suit `curve`: logarithmic but near 0, or they would hide its end."""
    counts = _counts(curve)
    if len(counts) > 2 and counts[-1] > 100 * counts[1] > 0:
        axes.set_xscale("symlog", linthresh=counts[1], linscale=0.3)
    if "regret" in curve[0]:
        axes.set_yscale("symlog", linthresh=0.002, linscale=0.4)
        ticks = [0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlim=(0, None), ylim=(0, 0.5 if "regret" in curve[0] else 1.02))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(frameon=False)
    return axes
