"""The player of a value network that `train.td_net` learned."""

from dataclasses import InitVar, dataclass
from typing import Annotated

import numpy as np

from agents.alphabeta import AlphaBeta
from agents.alphabeta.evaluation import FINISHED
from agents.learned import Learned, Weights, shipped_games, weights_by_game
from agents.mcts.agent import MCTS, MOST_SIMULATIONS
from agents.value_network.guided import Guided
from agents.value_network.network import LEARNER, ValueNetwork, read_networks
from ptt_env.agent.base import ScoringAgent
from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.settings import Option

USUAL_POSITIONS = 1000  # on a game that is not solved; a move then takes about as long as `mcts`'s


@dataclass
class TDNet(Learned[ValueNetwork], ScoringAgent):
    """A value network learned by self-play TD, with a search on top.

    After Tesauro, "Temporal Difference Learning and TD-Gammon".
    """

    name = LEARNER
    version = 1
    exact = True
    games = shipped_games(LEARNER)

    run: Annotated[str | None, Option("a run folder; by default the shipped weights")] = None
    depth: Annotated[
        int | None, Option("turns to search by alphabeta; by default 1 on a solved game", low=1)
    ] = None
    positions: Annotated[
        int | None,
        Option(
            f"or positions to evaluate by mcts; by default {USUAL_POSITIONS:,} on other games",
            low=1,
            high=MOST_SIMULATIONS,
        ),
    ] = None
    network: InitVar[ValueNetwork | None] = None  # one that is still in training

    def __post_init__(self, network: ValueNetwork | None) -> None:
        super().__post_init__()
        if self.depth and self.positions:
            raise PttError("give depth or positions, not both")
        if network:
            self.use(weights_by_game([Weights(network, None, network.game)]))
        else:
            self.use(read_networks(self.run))
        self._searches = {solved: self._search(solved) for solved in (False, True)}

    def _search(self, solved: bool) -> Guided:
        search: Guided
        if self.depth and self.depth > 1:
            search = AlphaBeta(depth=self.depth)
        else:  # with a budget of 1, mcts evaluates the root's successors and stops: that is depth 1
            usual = 1 if self.depth or solved else USUAL_POSITIONS
            search = MCTS(simulations=self.positions or usual)
        search.use(self.learned)
        return search

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        self._searches[game.solvable].prepare(game)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """The score that it expects from each move."""
        ScoringAgent.prepare(self, positions.game)
        search = self._searches[positions.game.solvable]
        scores = search.scores(positions, rng)
        if isinstance(search, AlphaBeta):
            return (1 + scores / FINISHED) / 2
        return scores
