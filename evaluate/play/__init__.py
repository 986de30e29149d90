"""Games that people play or watch, in the terminal or in the browser."""

from evaluate.play.command import main

__all__ = ["main"]
