"""Any agent, weakened by a share of random moves."""

from typing import Any

import numpy as np

from ptt_env.agent import Agent, ask
from ptt_env.games import Game
from ptt_env.positions import Positions
from ptt_support.arrays import Floats
from ptt_support.settings import Option, Setting

EPSILON = Setting("epsilon", float, False, Option("the share of random moves", 0, 1), 0.0)


class EpsilonGreedy(Agent):
    """It mixes probabilities and draws nothing itself, so it is exact if its agent is."""

    def __init__(self, agent: Agent, epsilon: Any, name: str = "") -> None:
        self.agent, self.epsilon = agent, EPSILON.read(epsilon)
        self.name = name or f"{agent}:epsilon={self.epsilon:g}"
        self.games, self.exact = agent.games, agent.exact
        self.files, self.detail, self.version = agent.files, agent.detail, agent.version

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return with_random_moves(ask(self.agent, positions, rng), positions, self.epsilon)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.agent.scores(positions, rng)

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        self.agent.prepare(game)

    def close(self) -> None:
        self.agent.close()


def with_random_moves(probabilities: Floats, positions: Positions, epsilon: float) -> Floats:
    if not epsilon:
        return probabilities
    uniform = positions.legal / positions.legal.sum(axis=1, keepdims=True)
    return (1 - epsilon) * probabilities + epsilon * uniform  # type: ignore[no-any-return]


def without_epsilon(agent: Agent) -> Agent:
    """The agent that makes the moves that are not random."""
    return without_epsilon(agent.agent) if isinstance(agent, EpsilonGreedy) else agent
