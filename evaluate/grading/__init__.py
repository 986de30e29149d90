"""Grading a class: each submission alone, against fixed opponents."""

from evaluate.grading.command import main

__all__ = ["main"]
