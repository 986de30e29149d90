"""Grids: checking, reading, sampling and solving them. A grid is (cells, 3): good, neutral, bad."""
