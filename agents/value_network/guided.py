"""How a searching agent takes a value network as its evaluator."""

from typing import Annotated

from agents.value_network.evaluator import Evaluator
from agents.value_network.network import LEARNER, ValueNetwork, read_networks, weight_files
from ptt_env.agent.base import Agent
from ptt_env.games import Game
from ptt_support.settings import Option

EvaluatorOption = Annotated[
    str | None, Option(f"{LEARNER} for the shipped networks, or a run folder of its trainer")
]


class Guided(Agent):
    """An agent with the option `evaluator`. With one, it plays the games of that network."""

    evaluator: str | None
    networks: dict[str, ValueNetwork] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.evaluator is not None:
            self.files = weight_files(self.evaluator)
            self.guide_by(read_networks(self.files))

    def guide_by(self, networks: dict[str, ValueNetwork]) -> None:
        self.networks, self.games = networks, tuple(networks)

    def evaluator_for(self, game: Game) -> Evaluator | None:
        if self.networks is None:
            return None
        self.prepare(game)
        return self.networks[game.name].evaluator()
