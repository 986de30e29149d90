"""Agents that stand in front of another, and pass its life on."""

from typing import Any

import numpy as np

from ptt_env.agent.answers import Answers
from ptt_env.agent.base import Agent, ask
from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats
from ptt_support.settings import Option, Setting

EPSILON = Setting("epsilon", float, False, Option("the share of random moves", 0, 1), 0.0)


class _PassedOn:
    """An attribute that is the wrapped agent's as it is now, until the wrapper sets its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, wrapper: Any, owner: type) -> Any:
        return self if wrapper is None else getattr(wrapper.agent, self.name)


class Wrapper(Agent):
    """Plays as its agent does. Setting one of its attributes leaves that agent as it was."""

    games: Any = _PassedOn()
    exact: Any = _PassedOn()
    files: Any = _PassedOn()
    version: Any = _PassedOn()
    detail: Any = _PassedOn()
    may_be_declared_exact: Any = _PassedOn()
    uses_solver: Any = _PassedOn()
    guest: Any = _PassedOn()
    remembers: Any = _PassedOn()
    is_shipped: Any = _PassedOn()
    may_be_copied: Any = _PassedOn()
    scores: Any = _PassedOn()
    explain_move: Any = _PassedOn()
    begin_game: Any = _PassedOn()
    close: Any = _PassedOn()
    fingerprint: Any = _PassedOn()

    def __init__(self, agent: Agent) -> None:
        self.agent, self.name = agent, str(agent)

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        self.agent.prepare(game)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.agent.policy(positions, rng)

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        return self.agent.try_policy(positions, rng)


class EpsilonGreedy(Wrapper):
    """It mixes probabilities and draws nothing itself, so it is exact if its agent is."""

    def __init__(self, agent: Agent, epsilon: Any, name: str = "") -> None:
        self.agent, self.epsilon = agent, EPSILON.read(epsilon)
        self.name = name or f"{agent}:epsilon={self.epsilon:g}"

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self._mixed(ask(self.agent, positions, rng), positions)

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        answers = self.agent.try_policy(positions, rng)
        mixed = self._mixed(answers.probabilities, positions)
        mixed[list(answers.faults)] = 0
        return answers._replace(probabilities=mixed)

    def _mixed(self, probabilities: Floats, positions: Positions) -> Floats:
        uniform = positions.legal / positions.legal.sum(axis=1, keepdims=True)
        return (1 - self.epsilon) * probabilities + self.epsilon * uniform  # type: ignore[no-any-return]


def with_epsilon(agent: Agent, epsilon: Any, name: str = "") -> Agent:
    return agent if epsilon is None else EpsilonGreedy(agent, epsilon, name)
