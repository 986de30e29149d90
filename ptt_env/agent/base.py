"""What the author of an agent writes. `player.py` has all that ptt adds in order to run one."""

import abc
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ptt_env.agent.answers import Answers, as_probabilities, checked, draw_actions
from ptt_env.games import ANY_GAME, Game
from ptt_env.games.needs import includes
from ptt_env.positions.base import Positions
from ptt_env.solver.base import best_moves
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError
from ptt_support.settings import Checked

UNIFORM = "uniform"
PERFECT = "perfect"


class Hints(NamedTuple):
    """What one of ptt's own agents says of itself, so that it can be run more quickly."""

    # With either of these two, kernels move for the agent without asking it.
    known_policy: str | None = None  # UNIFORM or PERFECT
    greedy_table: Floats | None = None  # shape (1, boards): it plays greedily on these values
    uses_solver: bool = False
    gains_by_threads: bool = True


class Agent(Checked, abc.ABC):
    """An agent gives move probabilities for a batch of positions, and draws only from `rng`."""

    name: str = ""
    games: Collection[str] = ANY_GAME  # what it needs of a game, or the names of its games
    exact: bool = False  # whether `policy` gives its true probabilities, not one draw of a search
    files: tuple[Path, ...] = ()  # the weights or models that decide its play
    version: int = 1  # raised whenever its play changes, so that stored games are played anew
    detail: str = ""  # what every report on it should mention, such as its engine
    hints = Hints()

    @abc.abstractmethod
    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """Shape (batch, cells): each row sums to 1 and is 0 on illegal moves."""

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """What the agent thinks of each move, in its own units; NaN for moves it passes over."""
        return np.where(positions.legal, self.policy(positions, rng), np.nan)

    def prepare(self, game: Game) -> None:
        """Called before play: refuse a game that this agent cannot play, and load what it needs."""
        if not includes(self.games, game):
            raise PttError(f"{self} does not play {game}; it plays {', '.join(self.games)}")

    def close(self) -> None:
        """Release what the agent holds. It may still be asked again afterwards."""

    def __str__(self) -> str:
        return self.name or type(self).__name__


class ScoringAgent(Agent):
    """An agent that plays the moves that it scores highest, each equally often."""

    @abc.abstractmethod
    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats: ...

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return best_moves(self.scores(positions, rng))


def ask(agent: Agent, positions: Positions, rng: np.random.Generator) -> Floats:
    """The agent's probabilities, checked so that they are safe to hand to compiled code."""
    name = str(agent)
    legal = positions.legal  # as it is before the agent has had it
    rows = as_probabilities(agent.policy(positions, rng), legal.shape, name)
    return checked(Answers(rows, {}), positions, legal, name).require(name).probabilities


def choose(agent: Agent, positions: Positions, rng: np.random.Generator) -> Ints:
    """One legal action a position."""
    return draw_actions(ask(agent, positions, rng), rng)
