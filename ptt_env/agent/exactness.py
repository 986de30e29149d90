"""Checking that an agent's answers are its true probabilities, before figures rest on them."""

import numpy as np

from ptt_env.agent.answers import ILLEGAL, SUM_TOLERANCE, Answers
from ptt_env.agent.player import Player
from ptt_env.errors import NotExact
from ptt_env.positions.base import Positions


def ask_exactly(player: Player, positions: Positions, seed: int = 0) -> Answers:
    """The answers of an agent that claims to be exact. Only an illegal move is left as a fault."""
    return player.answer(positions, np.random.default_rng(seed)).require(str(player), ILLEGAL)


def require_no_draws(player: Player, positions: Positions, boards: int = 64) -> None:
    """Ask twice about boards from all over these, with other luck and in another order."""
    rows = np.linspace(0, len(positions) - 1, min(boards, len(positions)), dtype=np.int64)
    once = ask_exactly(player, positions.select(rows), 1).probabilities
    again = ask_exactly(player, positions.select(rows[::-1]), 2).probabilities[::-1]
    if np.abs(once - again).max(initial=0) > SUM_TOLERANCE:
        raise NotExact(
            f"{player} claims to be exact, but answers the same board differently; "
            "return its probabilities, not a draw from them"
        )
