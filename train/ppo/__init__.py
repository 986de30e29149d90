"""Training a network by masked PPO."""

from train.ppo.command import main, train
from train.ppo.config import Config

__all__ = ["Config", "main", "train"]
