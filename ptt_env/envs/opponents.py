"""Who answers the learner: one agent, or a list from which each game draws one."""

from typing import Any

import numpy as np

from ptt_env.agent import Agent, choose
from ptt_env.baselines import Optimal, Random
from ptt_env.epsilon import without_epsilon
from ptt_env.games import Game
from ptt_env.positions import Positions
from ptt_env.registry import make_agent
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError


class Opponents:
    """Ready to play one game."""

    def __init__(self, given: Any, game: Game) -> None:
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

    @property
    def random(self) -> bool:
        return all(type(agent) is Random for agent in self.agents)

    @property
    def solve_grids(self) -> bool:
        return any(isinstance(without_epsilon(agent), Optimal) for agent in self.agents)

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
