"""Checking that an agent's answers are its true probabilities, before figures rest on them."""

from collections.abc import Callable

import numpy as np

from ptt_env.agent import SUM_TOLERANCE, Agent, FunctionAgent, as_agent, ask
from ptt_env.epsilon import without_epsilon
from ptt_env.errors import AgentError
from ptt_env.guests.host import Guest
from ptt_env.positions import Positions
from ptt_support.arrays import Floats

CHECKED_BOARDS = 64


def reset_of(agent: Agent) -> Callable[[], object] | None:
    """What to call before each game, if the agent has a `reset` and so remembers its game."""
    agent = without_epsilon(agent)
    if isinstance(agent, Guest):
        return (lambda: setattr(agent, "starts_a_game", True)) if agent.has_reset else None
    return getattr(getattr(agent, "function", agent), "reset", None)


def declared_exact(agent: Agent) -> Agent:
    """A user's function or file, marked as exact. An `Agent` subclass speaks for itself."""
    is_plain = isinstance(without_epsilon(agent), FunctionAgent | Guest) and not reset_of(agent)
    return as_agent(agent, exact=True) if is_plain and not agent.exact else agent


def ask_exactly(agent: Agent, positions: Positions) -> Floats:
    """The probabilities of an agent that claims to be exact, each row summing to exactly 1."""
    probabilities = ask(agent, positions, np.random.default_rng(0))
    return probabilities / probabilities.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def require_no_draws(agent: Agent, positions: Positions) -> None:
    """Ask twice about boards from all over these, with other luck, and expect the same answers."""
    rows = np.linspace(0, len(positions) - 1, min(CHECKED_BOARDS, len(positions)), dtype=np.int64)
    sample = positions.select(rows)
    once, again = (ask(agent, sample, np.random.default_rng(seed)) for seed in (1, 2))
    if np.abs(once - again).max(initial=0) > SUM_TOLERANCE:
        raise AgentError(
            f"{agent} claims to be exact, but answers the same board differently; "
            "return its probabilities, not a draw from them"
        )
