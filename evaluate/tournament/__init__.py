"""Round robins, and their leaderboards."""

from evaluate.tournament.command import main
from evaluate.tournament.running import run_tournament

__all__ = ["main", "run_tournament"]
