"""The benchmark's entries, and the scoreboard that ranks them."""

from evaluate.scoreboard.command import main

__all__ = ["main"]
