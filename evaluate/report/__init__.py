"""A report card: regret on the benchmark and on shifted odds, and where it arises."""

from evaluate.report.command import main

__all__ = ["main"]
