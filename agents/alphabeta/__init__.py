"""The alpha-beta agent. Rules, search and evaluation are three separate parts."""

from agents.alphabeta.agent import AlphaBeta

__all__ = ["AlphaBeta"]
