"""The report card as one self-contained page."""

from typing import Any

import numpy as np

from evaluate.analysis.curves import draw_curve
from evaluate.pages import render_page
from evaluate.report.card import Card, Details, caption, regret_table
from ptt_env.games import get_game
from ptt_support.plots import as_data_address, new_axes
from ptt_support.tables import latex_table, markdown_table, markdown_text


def as_html(card: Card) -> str:
    table, words = regret_table(card), caption(card)
    return render_page(
        "report",
        card=card,
        game=get_game(card.game),
        table=table,
        caption=words,
        markdown=f"{markdown_table(table, left=1)}\n\n{markdown_text(words)}",
        latex=latex_table(table, words),
        plots={name: _plots(details) for name, details in card.details.items()},
    )


def _plots(details: Details) -> list[tuple[str, str]]:
    """Each plot's title, and the plot as a data address."""
    plots = [_by_marks(details["regret_by_marks"])]
    if len(details["by_grid"]) > 1:
        plots.insert(0, _spread(np.array(details["by_grid"])))
    if details["curve"]:
        plots.append(draw_curve(details["curve"], "The learning curve"))
    for axes in plots:
        axes.figure.set_size_inches(4.8, 3)  # so that its words can be read on a phone
    return [(axes.get_title(), as_data_address(axes)) for axes in plots]


def _spread(by_grid: Any) -> Any:
    axes = new_axes("The spread between grids", "regret on one grid", "grids")
    axes.hist(by_grid, bins=40, range=(0, max(by_grid.max(), 1e-3)))
    for name, share, style in ("median", 0.5, "--"), ("95th percentile", 0.95, ":"):
        value = np.quantile(by_grid, share)
        axes.axvline(value, color="black", linestyle=style, label=f"{name}: {value:.4f}")
    axes.legend(frameon=False)
    return axes


def _by_marks(shares: list[float]) -> Any:
    axes = new_axes("Where in the game the regret arises", "marks on the board", "regret")
    axes.bar(range(len(shares)), shares)
    axes.set(xticks=range(len(shares)), ylim=(0, max(1.05 * max(shares), 1e-4)))
    return axes
