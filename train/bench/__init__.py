"""The benchmark as a harness: it trains a learner at fixed numbers of samples, and measures it."""

from train.bench.command import main
from train.bench.running import bench

__all__ = ["bench", "main"]
