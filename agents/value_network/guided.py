"""How a searching agent takes a value network as its evaluator."""

from typing import Annotated

from agents.learned import Learned
from agents.value_network.evaluator import Evaluator
from agents.value_network.network import LEARNER, ValueNetwork, read_networks
from ptt_env.games import OPEN_GAMES, Game
from ptt_support.settings import Option

EvaluatorOption = Annotated[
    str | None, Option(f"{LEARNER} for the shipped networks, or a run folder of its trainer")
]


class Guided(Learned[ValueNetwork]):
    """An agent with the option `evaluator`. With one, it plays the games of that network."""

    games = OPEN_GAMES

    evaluator: str | None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.evaluator is not None:
            self.use(read_networks(self.evaluator))

    def evaluator_for(self, game: Game) -> Evaluator | None:
        return self.model_for(game).evaluator() if self.learned else None
