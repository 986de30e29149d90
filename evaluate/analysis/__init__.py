"""Exact analysis of agents on the solved games."""

from evaluate.analysis.figures import analyse

__all__ = ["analyse"]
