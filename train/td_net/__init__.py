"""Train a value network by self-play TD, from the rules, the odds and the games' results."""

import functools

from train.runs import train, train_by_flags
from train.td_net.config import Config

__all__ = ["Config", "main", "train"]

main = functools.partial(train_by_flags, Config, __doc__)
