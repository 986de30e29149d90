"""Train a network by masked PPO, from game rewards alone."""

import functools

from train.ppo.config import Config
from train.runs import train, train_by_flags

__all__ = ["Config", "main", "train"]

main = functools.partial(train_by_flags, Config, __doc__)
