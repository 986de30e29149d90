"""Who answers the learner: one agent, or a list from which each game draws one."""

import warnings
from typing import Any

import numpy as np

from ptt_env.agent.base import UNIFORM, Agent, choose
from ptt_env.games import Game
from ptt_env.loading.registry import make_agent
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError


class Opponents:
    """Ready to play `count` games side by side."""

    def __init__(self, given: Any, game: Game, count: int) -> None:
        listed = given if isinstance(given, list | tuple) else [given]
        if not listed:
            raise PttError("the list of opponents is empty")
        made: dict[int, Agent] = {}  # a repeated entry is loaded once
        for entry in listed:
            if id(entry) not in made:
                made[id(entry)] = make_agent(entry)
                made[id(entry)].prepare(game)
        self.agents = [made[id(entry)] for entry in listed]
        self.several = len(self.agents) > 1
        self.table = None if self.several else self.agents[0].greedy_table
        self.remembering = [agent for agent in made.values() if agent.remembers]
        if self.remembering and count > 1:
            warnings.warn(
                f"the opponent {self.remembering[0]} remembers its game, but this env shows it "
                "several at once, and never calls its reset(); to give each game a copy of its "
                'own, use gym.make_vec(..., vectorization_mode="async")',
                stacklevel=1,
            )
            self.remembering = []

    @property
    def random(self) -> bool:
        return all(agent.known_policy == UNIFORM for agent in self.agents)

    @property
    def solve_grids(self) -> bool:
        return any(agent.uses_solver for agent in self.agents)

    def begin_game(self) -> None:
        for agent in self.remembering:
            agent.begin_game()

    def reply(self, positions: Positions, lots: Floats, rng: np.random.Generator) -> Ints:
        """One action a position. Its game's lot, from 0 to 1, says which agent it drew."""
        if not self.several:
            return choose(self.agents[0], positions, rng)
        drawn, actions = (lots * len(self.agents)).astype(np.int64), np.empty(len(lots), np.int64)
        for number in np.unique(drawn):
            rows = np.flatnonzero(drawn == number)
            actions[rows] = choose(self.agents[number], positions.select(rows), rng)
        return actions

    def close(self) -> None:
        for agent in self.agents:
            agent.close()
