"""What an agent is, how its answers are checked, and the agents `random` and `optimal`."""

from ptt_env.agent.base import Agent, ScoringAgent
from ptt_env.agent.in_process import as_agent

__all__ = ["Agent", "ScoringAgent", "as_agent"]
