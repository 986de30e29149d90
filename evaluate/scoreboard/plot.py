"""Regret against samples, for the entries of one game."""

from collections.abc import Sequence
from typing import Any

from evaluate.scoreboard.tables import Group, breaks_its_track, short
from ptt_env.bench.tracks import TRACKS
from ptt_support.plots import as_label, new_axes

_STYLES = dict(zip(TRACKS, ("o-", "s--", "^:"), strict=True))
_FLOOR = 1e-4  # where a regret of 0 is drawn


def draw_scoreboard(groups: Sequence[Group]) -> Any:
    height = max(4.2, 0.8 + 0.18 * sum(len(group.entries) for group in groups))  # for the legend
    axes = new_axes(f"{groups[0].game}: mean and range over seeds", "samples", "regret", height)
    for group in groups:
        for entry in group.entries:
            budgets = entry.budgets()
            regrets = [[max(run.regret, _FLOOR) for run in entry.at(each)] for each in budgets]
            means = [sum(each) / len(each) for each in regrets]
            track = "not ranked" if breaks_its_track(entry) else group.track
            label = f"{entry.learner} ({track})"
            (line,) = axes.plot(budgets, means, _STYLES[group.track], label=as_label(label), ms=4)
            axes.vlines(budgets, [*map(min, regrets)], [*map(max, regrets)], line.get_color())
    axes.set(xscale="log", yscale="log")
    budgets = sorted({budget for group in groups for budget in group.budgets})
    axes.set_xticks(budgets, [*map(short, budgets)])
    low, high = axes.get_ylim()
    ticks = [step * 10.0**power for power in range(-4, 0) for step in (1, 2, 5)]
    ticks = [tick for tick in ticks if low <= tick <= high]
    if len(ticks) > 1:
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    axes.tick_params("x", which="minor", labelbottom=False)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return axes
