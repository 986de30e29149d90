"""The errors of agents and of moves."""

from ptt_support.errors import PttError


class AgentError(PttError):
    """An agent's answer is neither a move nor probabilities."""


class IllegalMove(AgentError):
    """A move that the rules do not allow."""
