"""A game's plots, each with a panel for each track."""

import itertools
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluate.scoreboard.entries import Entry, RunResult
from evaluate.scoreboard.figures import Figure, regrets
from evaluate.scoreboard.groups import Group, Standing
from evaluate.scoreboard.references import Reference, references
from evaluate.scoreboard.tables import short
from ptt_support.plots import as_label, new_panels

_COLOURS = (  # none is grey, as the references are
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2"),
    *("#17becf", "#a5a51c", "#1b2a7a", "#00695c", "#a0155e", "#d9a400"),
)
_MARKERS = "osD^v"
_DASHES = ("--", ":", "-.")
_FLOOR = 1e-4  # where a regret of 0 is drawn
_PANEL_INCHES = 4.0  # so that one panel is legible on a phone
_LABEL_LETTERS = 36

Styles = Mapping[str, dict[str, str]]


def styles_of(groups: Iterable[Group]) -> Styles:
    """A colour and a marker for each learner's name, which it has in every plot."""
    names = sorted({entry.learner for group in groups for entry in group.entries})
    looks = zip(names, itertools.cycle(_COLOURS), itertools.cycle(_MARKERS), strict=False)
    return {name: {"color": colour, "marker": marker} for name, colour, marker in looks}


def _label(standing: Standing, detail: str = "") -> str:
    name = standing.entry.learner.replace(",", ", ") + detail  # to wrap between options
    if not standing.places:
        name += " (not ranked)"
    return as_label(textwrap.fill(name, _LABEL_LETTERS, max_lines=3, break_on_hyphens=False))


def _references(group: Group, validation: bool = False) -> list[tuple[Reference, dict[str, Any]]]:
    """Each with the look of its line."""
    entry = group.entries[0]
    found = references(entry.game, validation or bool(entry.config.get("validation")))
    return [
        (reference, {"color": "#555555", "linestyle": dashes, "linewidth": 1, "label": name})
        for (name, reference), dashes in zip(found.items(), itertools.cycle(_DASHES), strict=False)
    ]


def _largest_with(entry: Entry, key: str) -> list[RunResult]:
    """The runs that have this, at the largest budget where any does."""
    runs = [run for run in entry.runs if run.get(key)]
    most = max((run.budget for run in runs), default=0)
    return [run for run in runs if run.budget == most]


def _by_budget(axes: Any, group: Group, styles: Styles) -> None:
    count = len(group.standings)
    decades = np.log10(float(group.budgets[-1]) / group.budgets[0]) + 1
    step = decades * min(0.03, 0.2 / count)
    for number, standing in enumerate(group.standings):
        budgets = standing.entry.budgets()
        figures = [Figure.of(regrets(standing.entry, budget)) for budget in budgets]
        x = np.array(budgets, float) * 10 ** (step * (number - (count - 1) / 2))
        means = np.array([max(figure.mean, _FLOOR) for figure in figures])
        margins = np.array([figure.margin or 0 for figure in figures])
        style = styles[standing.entry.learner] | {"markersize": 5}
        axes.plot(x, means, label=_label(standing), linewidth=1.2, **style)
        hollow = np.array([budget not in standing.places for budget in budgets])
        axes.plot(
            x[hollow], means[hollow], linestyle="", markerfacecolor="white", zorder=3, **style
        )
        lows = np.maximum(means - margins, means / 10)  # since a log scale has no 0
        axes.vlines(x, lows, means + margins, style["color"], linewidth=1.2)
    for reference, look in _references(group):
        axes.axhline(reference.regret, **look)


def _budget_scales(axes: Any, groups: Sequence[Group]) -> None:
    budgets = sorted({budget for group in groups for budget in group.budgets})
    room = 2 * (budgets[-1] / budgets[0]) ** 0.05
    axes.set(xscale="log", xlim=(budgets[0] / room, budgets[-1] * room))
    axes.set_xticks([*map(float, budgets)], [*map(short, budgets)])
    axes.set_xticks([], minor=True)
    _log_regret(axes)


def _curves(axes: Any, group: Group, styles: Styles) -> None:
    """Each seed has its own line, since they may have recorded at different times."""
    for standing in group.standings:
        for number, run in enumerate(_largest_with(standing.entry, "curve")):
            points = run.curve or []
            axes.plot(
                [point.samples for point in points],
                [max(point.regret, _FLOOR) for point in points],
                label=None if number else _label(standing, f" at {short(run.budget)}"),
                linewidth=0.8,
                markersize=2,
                **styles[standing.entry.learner],
            )
    for reference, look in _references(group, validation=True):
        axes.axhline(reference.regret, **look)


def _curve_scales(axes: Any, groups: Sequence[Group]) -> None:
    """A log scale, which has room for a point at 0 too."""
    runs = [run for each in groups for e in each.entries for run in _largest_with(e, "curve")]
    samples = [point.samples for run in runs for point in run.curve or ()]
    first_decade = 10.0 ** math.floor(math.log10(min(filter(None, samples), default=1)))
    axes.set_xscale("symlog", linthresh=first_decade, linscale=0.5)
    axes.set_xlim(min(*samples, first_decade) * 0.9, max(*samples, 1) * 1.3)
    axes.xaxis.set_major_formatter(lambda value, _: short(round(value)))
    _log_regret(axes)


def _by_game(axes: Any, group: Group, styles: Styles) -> None:
    for standing in group.standings:
        runs = _largest_with(standing.entry, "regret_by_game")
        if not runs:
            continue
        figures = [*map(Figure.of, np.array([run.regret_by_game for run in runs]).T)]
        games = np.arange(len(figures)) + 1
        means = np.array([figure.mean for figure in figures])
        margins = np.array([figure.margin or 0 for figure in figures])
        style = styles[standing.entry.learner]
        label = _label(standing, f" at {short(runs[0].budget)}")
        axes.plot(games, means, label=label, linewidth=1.2, markersize=3, **style)
        axes.fill_between(games, means - margins, means + margins, color=style["color"], alpha=0.2)
    for reference, look in _references(group):
        if reference.regret_by_game:
            axes.plot(range(1, len(reference.regret_by_game) + 1), reference.regret_by_game, **look)


def _game_scales(axes: Any, _: Sequence[Group]) -> None:
    axes.locator_params("x", integer=True, steps=[1, 2, 5, 10])
    axes.set_ylim(bottom=0)


class Plot(NamedTuple):
    suffix: str  # of its file's name
    caption: str
    x_label: str
    needs: str  # the field of a run that it shows
    draw_panel: Callable[[Any, Group, Styles], None]
    set_scales: Callable[[Any, Sequence[Group]], None]  # which the panels share

    def shows(self, group: Group) -> bool:
        return any(run.get(self.needs) for entry in group.entries for run in entry.runs)

    def draw(self, groups: Sequence[Group], styles: Styles) -> Any:
        """The first panel, whose figure holds them all."""
        titles = [as_label(textwrap.fill(group.title, _LABEL_LETTERS)) for group in groups]
        panels = new_panels(titles, self.x_label, "regret", (_PANEL_INCHES * len(groups), 1))
        for axes, group in zip(panels, groups, strict=True):
            self.draw_panel(axes, group, styles)
        self.set_scales(panels[0], groups)
        panels[0].figure.set_figheight(3.3 + 0.2 * max(map(_add_legend, panels)))
        return panels[0]


def _add_legend(axes: Any) -> int:
    """Put it under the panel, and say how many lines of text it has."""
    labels = axes.get_legend_handles_labels()[1]
    columns = 2 if max(map(len, labels)) <= 16 else 1
    place = {"loc": "upper center", "bbox_to_anchor": (0.47, 0), "borderaxespad": 4}
    axes.legend(frameon=False, ncols=columns, fontsize=9, **place)
    return math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)


def _log_regret(axes: Any) -> None:
    axes.set_yscale("log")
    axes.margins(y=0.1)
    low, high = axes.get_ylim()
    steps = (1, 2, 5) if high > 8 * low else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    ticks = [step * 10.0**power for power in range(-4, 0) for step in steps]
    ticks = [tick for tick in ticks if low <= tick <= high]
    if len(ticks) > 1:
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_yticks([], minor=True)


PLOTS = (
    Plot(
        "",
        "Regret by budget, with 95% intervals over seeds. The points of one budget are set a "
        "little apart, and a hollow one has no rank.",
        "budget of samples",
        "budget",
        _by_budget,
        _budget_scales,
    ),
    Plot(
        ".curves",
        "The learning curves that were recorded, on validation grids, with a line for each seed.",
        "samples",
        "curve",
        _curves,
        _curve_scales,
    ),
    Plot(
        ".by-game",
        "Regret in each game of a match, with 95% intervals over seeds.",
        "game of the match",
        "regret_by_game",
        _by_game,
        _game_scales,
    ),
)
