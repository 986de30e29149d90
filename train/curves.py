"""A run's learning curve, as CSV and as a plot."""

from pathlib import Path
from typing import Any

from ptt_support.plots import new_axes, save_plot
from ptt_support.storage import side_file, write_file

CURVE_FILES = ("curve.csv", "curve.png")

Point = dict[str, float]  # the count trained so far, then the figures measured there


def write_curve(folder: Path, curve: list[Point]) -> None:
    rows: list[list[Any]] = (
        [list(curve[0]), *(list(point.values()) for point in curve)] if curve else []
    )
    with side_file(folder / CURVE_FILES[0]) as path:
        write_file(path, "".join(",".join(map(str, row)) + "\n" for row in rows))


def plot_curve(path: Path, curve: list[Point], unit: str, title: str) -> None:
    measure = "score given away" if "regret" in curve[0] else "score"
    axes = new_axes(title, unit, f"{measure} on validation grids")
    counts = [point[unit] for point in curve]
    for figure in list(curve[0])[1:]:
        label = f"{figure}: {curve[-1][figure]:.4f}"
        axes.plot(counts, [point[figure] for point in curve], marker=".", label=label)
    save_curves(axes, curve, path)


def save_curves(axes: Any, curve: list[Point], path: Path) -> None:
    """On scales that suit `curve`: logarithmic but near 0, or they would hide its end."""
    counts = [next(iter(point.values())) for point in curve]
    if len(counts) > 2 and counts[-1] > 100 * counts[1]:
        axes.set_xscale("symlog", linthresh=counts[1], linscale=0.3)
    if "regret" in curve[0]:
        axes.set_yscale("symlog", linthresh=0.01, linscale=0.6)
        ticks = [0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlim=(0, None), ylim=(0, 0.5 if "regret" in curve[0] else 1.02))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(frameon=False)
    save_plot(axes, path)
