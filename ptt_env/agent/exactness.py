"""Checking that an agent's answers are its true probabilities, before figures rest on them."""

import numpy as np

from ptt_env.agent.answers import ILLEGAL, SUM_TOLERANCE, Answers
from ptt_env.agent.base import Agent
from ptt_env.agent.wrappers import Wrapper
from ptt_env.errors import NotExact
from ptt_env.positions.base import Positions


def as_found(agent: Agent, remembers: bool, declared_exact: bool) -> Agent:
    """The agent with what is known of it. One that remembers is not exact, whoever says so."""
    exact = (agent.exact or (declared_exact and agent.may_be_declared_exact)) and not remembers
    if (exact, remembers) == (agent.exact, agent.remembers):
        return agent
    found = Wrapper(agent)
    found.exact, found.remembers = exact, remembers
    return found


def ask_exactly(agent: Agent, positions: Positions, seed: int = 0) -> Answers:
    """The answers of an agent that claims to be exact. Only an illegal move is left as a fault."""
    return agent.try_policy(positions, np.random.default_rng(seed)).require(str(agent), ILLEGAL)


def require_no_draws(agent: Agent, positions: Positions, boards: int = 64) -> None:
    """Ask twice about boards from all over these, with other luck and in another order."""
    rows = np.linspace(0, len(positions) - 1, min(boards, len(positions)), dtype=np.int64)
    once = ask_exactly(agent, positions.select(rows), 1).probabilities
    again = ask_exactly(agent, positions.select(rows[::-1]), 2).probabilities[::-1]
    if np.abs(once - again).max(initial=0) > SUM_TOLERANCE:
        raise NotExact(
            f"{agent} claims to be exact, but answers the same board differently; "
            "return its probabilities, not a draw from them"
        )
