"""Learning curves, as CSV and as plots."""

import csv
import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ptt_support.errors import PttError
from ptt_support.intervals import margin
from ptt_support.plots import new_axes, save_plot
from ptt_support.storage import reading, side_file, write_file
from ptt_support.textfiles import read_text

CURVE_FILES = ("curve.csv", "curve.png")
ESTIMATED = "estimated"  # the key that marks a point as an estimate

Point = dict[str, float]  # the count trained so far, then the figures measured there
Curve = list[Point]


def write_curve(folder: Path, curve: Curve) -> None:
    text, keys = io.StringIO(), list({key: None for point in curve for key in point})
    marked = (point | {ESTIMATED: 1} if ESTIMATED in point else point for point in curve)
    rows = [keys, *([*map(point.get, keys)] for point in marked)] if curve else []
    csv.writer(text, lineterminator="\n").writerows(rows)  # type: ignore[arg-type]
    with side_file(folder / CURVE_FILES[0]) as path:
        write_file(path, text.getvalue())


def read_curve(folder: Path) -> Curve:
    with reading(path := folder / CURVE_FILES[0]):
        rows = csv.DictReader(read_text(path, limit_mb=64).splitlines())
        return [{name: float(value) for name, value in row.items() if value} for row in rows]


def draw_curve(curve: Curve, title: str) -> Any:
    """Axes with a line for each figure of one run."""
    unit, *figures = (key for key in curve[0] if key != ESTIMATED)
    measure = "score given away" if "regret" in figures else "score"
    axes, counts = new_axes(title, unit, f"{measure} on validation grids"), _counts(curve)
    for figure in figures:
        label = f"{figure}: {curve[-1][figure]:.4f}{_mark([curve])}"
        axes.plot(counts, [point[figure] for point in curve], marker=".", label=label)
    return _scaled(axes, curve)


def plot_curves(runs: Mapping[str, Iterable[Any]], path: str | os.PathLike[str]) -> None:
    """Save a plot with a line for each label: the mean over its seeds, with a 95% band.

    A seed is a `Tracker`, or a folder that a tracker or a trainer saved.
    """
    groups = {label: [_as_curve(seed) for seed in _listed(seeds)] for label, seeds in runs.items()}
    if not groups or not all(curves and all(curves) for curves in groups.values()):
        raise PttError("each label needs at least one curve, and each curve at least one point")
    seeds = "/".join(map(str, sorted({len(curves) for curves in groups.values()})))
    title = "One seed" if seeds == "1" else f"Means over {seeds} seeds, with 95% intervals"
    longest = max((curves[0] for curves in groups.values()), key=lambda curve: _counts(curve)[-1])
    unit, figure = list(longest[0])[:2]
    axes = new_axes(title, unit, f"{figure} on validation grids")
    for label, curves in groups.items():
        _draw_mean(axes, str(label), curves)
    save_plot(_scaled(axes, longest), Path(path))


def _listed(seeds: Any) -> Iterable[Any]:
    return seeds if isinstance(seeds, list | tuple) else [seeds]


def _as_curve(seed: Any) -> Curve:
    if isinstance(seed, str | os.PathLike):
        return read_curve(Path(seed))
    return list(getattr(seed, "curve", seed))


def _counts(curve: Curve) -> list[float]:
    return [next(iter(point.values())) for point in curve]


def _mark(curves: list[Curve]) -> str:
    estimated = [ESTIMATED in point for curve in curves for point in curve]
    return " (estimates)" if all(estimated) else " (some estimates)" * any(estimated)


def _draw_mean(axes: Any, label: str, curves: list[Curve]) -> None:
    """At the counts of the shortest curve, so that no seed is carried past its end."""
    counts = min(map(_counts, curves), key=lambda counts: counts[-1])
    tables = (np.array([list(point.values())[:2] for point in curve]) for curve in curves)
    values = np.array([np.interp(counts, *table.T) for table in tables])
    mean, spread = values.mean(axis=0), np.array([margin(column) or 0 for column in values.T])
    (line,) = axes.plot(counts, mean, marker=".", label=label.replace("$", r"\$") + _mark(curves))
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
