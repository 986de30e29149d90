"""The player of a network that `train.ppo` learned, or of a Stable-Baselines3 `.zip`."""

from agents.ppo.agent import PPO

__all__ = ["PPO"]
