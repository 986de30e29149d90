"""The agent zoo. Each module is one agent, listed in the entry-point group `ptt.agents`."""

from ptt_env.agent import Agent
from ptt_env.registry import make_agent, names_for

__all__ = ["make", "names"]


def make(spec: str) -> Agent:
    """The agent for `name`, `name:key=value,...`, a run folder, `file.py` or `module:object`."""
    return make_agent(spec)


def names(game: str = "probabilistic") -> list[str]:
    """The registered agents that play this game."""
    return names_for(game)
