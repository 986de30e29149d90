"""Measuring agents: analysis, learning curves and tournaments."""

from typing import TYPE_CHECKING

from ptt_support.lazy import lazy_names

if TYPE_CHECKING:
    from evaluate.analysis import analyse
    from evaluate.analysis.curves import plot_curves
    from evaluate.analysis.tracker import Tracker
    from evaluate.tournament import run_tournament

__all__ = ["Tracker", "analyse", "plot_curves", "run_tournament"]

# Imported on demand, so that each command loads only what it uses.
__getattr__ = lazy_names(
    __name__,
    analyse="evaluate.analysis",
    run_tournament="evaluate.tournament",
    Tracker="evaluate.analysis.tracker",
    plot_curves="evaluate.analysis.curves",
)
