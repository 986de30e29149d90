"""Analysis of agents on the solved games: exact where it can be, and estimated otherwise."""

from evaluate.analysis.analysing import analyse

__all__ = ["analyse"]
