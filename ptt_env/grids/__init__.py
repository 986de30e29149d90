"""Grids: checking, reading and sampling them. A grid is (cells, 3): good, neutral, bad."""
