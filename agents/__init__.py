"""The agent zoo. Each module is one agent, listed in the entry-point group `ptt.agents`."""

from ptt_env.agent import Agent
from ptt_env.games import get_game
from ptt_env.registry import agent_class, make_agent, registered_names

__all__ = ["make", "names"]


def make(spec: str) -> Agent:
    """The agent for `name`, `name:key=value,...`, a run folder, `file.py` or `module:object`."""
    return make_agent(spec)


def names(game: str = "probabilistic") -> list[str]:
    """The registered agents that play this game."""
    game = get_game(game).name
    return [
        name for name in registered_names() if game in getattr(agent_class(name), "games", game)
    ]
