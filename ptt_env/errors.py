"""The errors of agents, of moves and of the environments' arguments."""

from ptt_support.errors import PttError


class AgentError(PttError):
    """An agent's answer is neither a move nor probabilities."""


class IllegalMove(AgentError):
    """A move that the rules do not allow."""


class NotExact(AgentError):
    """An agent that was taken to be exact makes random draws."""


class UnknownArgument(PttError, TypeError):
    """Also a TypeError, as for any function, since libraries try arguments and catch that."""
