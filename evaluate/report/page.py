"""The report card as one self-contained page."""

from typing import Any

import numpy as np

from evaluate.analysis.curves import Curve, draw_curve
from evaluate.arena.summary import MOST_REGRET
from evaluate.pages import render_page
from evaluate.report.card import LEAST_SHOWN, Card, caption, on_illegal_moves, regret_table
from ptt_env.games import get_game
from ptt_support.plots import as_data_address, new_axes
from ptt_support.tables import latex_table, markdown_table, markdown_text

Plot = tuple[str, str]  # its title, and the plot as a data address


def as_html(card: Card) -> str:
    table = regret_table(card)
    words = caption(card)
    return render_page(
        "report",
        card=card,
        game=get_game(card.game),
        warnings=on_illegal_moves(card),
        table=table,
        caption=words,
        markdown=f"{markdown_table(table, left=1)}\n\n{markdown_text(words)}",
        latex=latex_table(table, words),
        least_shown=LEAST_SHOWN,
        learning_curve=_learning_curve,
        spread=_spread,
    )


def _as_plot(axes: Any) -> Plot:
    axes.figure.set_size_inches(5, 3.4)  # so that its words can be read on a phone
    return axes.get_title(), as_data_address(axes)


def _learning_curve(curve: Curve) -> Plot:
    return _as_plot(draw_curve(curve, "The learning curve"))


def _spread(regrets: list[float], test: str) -> Plot:
    by_grid = np.minimum(regrets, MOST_REGRET)
    axes = new_axes(f"The spread between grids on {test}", "regret on one grid", "grids")
    axes.hist(by_grid, bins=40, range=(0, max(by_grid.max(), 1e-3)))
    for name, share, style in ("median", 0.5, "--"), ("95th percentile", 0.95, ":"):
        value = np.quantile(by_grid, share)
        axes.axvline(value, color="black", linestyle=style, label=f"{name}: {value:.4f}")
    axes.figure.legend(frameon=False, loc="outside lower center", ncols=2)
    axes.locator_params("x", nbins=6)
    return _as_plot(axes)
