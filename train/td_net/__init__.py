"""Training a value network by temporal-difference learning in self-play."""

from train.td_net.command import main, train
from train.td_net.config import Config

__all__ = ["Config", "main", "train"]
