"""The report card as one self-contained page."""

from typing import Any

import numpy as np

from evaluate.analysis.curves import draw_curve
from evaluate.arena.summary import MOST_REGRET
from evaluate.pages import render_page
from evaluate.report.card import Card, Details, caption, regret_table
from ptt_env.games import get_game
from ptt_support.plots import as_data_address, new_axes
from ptt_support.tables import latex_table, markdown_table, markdown_text


def as_html(card: Card) -> str:
    table = regret_table(card)
    words = caption(card)
    return render_page(
        "report",
        card=card,
        game=get_game(card.game),
        table=table,
        caption=words,
        markdown=f"{markdown_table(table, left=1)}\n\n{markdown_text(words)}",
        latex=latex_table(table, words),
        plots={name: _plots(each, card.tests[0]["name"]) for name, each in card.details.items()},
    )


def _plots(details: Details, test: str) -> list[tuple[str, str]]:
    """Each plot's title, and the plot as a data address."""
    plots = []
    if len(details["by_grid"]) > 1:
        plots.append(_spread(np.minimum(details["by_grid"], MOST_REGRET), test))
    if details["curve"]:
        plots.append(draw_curve(details["curve"], "The learning curve"))
    for axes in plots:
        axes.figure.set_size_inches(5, 3.4)  # so that its words can be read on a phone
    return [(axes.get_title(), as_data_address(axes)) for axes in plots]


def _spread(by_grid: Any, test: str) -> Any:
    axes = new_axes(f"The spread between grids on {test}", "regret on one grid", "grids")
    axes.hist(by_grid, bins=40, range=(0, max(by_grid.max(), 1e-3)))
    for name, share, style in ("median", 0.5, "--"), ("95th percentile", 0.95, ":"):
        value = np.quantile(by_grid, share)
        axes.axvline(value, color="black", linestyle=style, label=f"{name}: {value:.4f}")
    axes.figure.legend(frameon=False, loc="outside lower center", ncols=2)
    axes.locator_params("x", nbins=6)
    return axes
