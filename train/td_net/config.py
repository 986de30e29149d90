"""The settings of `train.td_net`."""

from dataclasses import dataclass
from typing import Annotated

from agents.value_network.network import NARROWEST
from evaluate.flags import Rule
from ptt_env.agent.base import Agent
from ptt_env.bench.tracks import MODEL_BASED
from ptt_support.settings import Option
from train.base import RunConfig


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    algorithm = "td-net"
    unit = "episodes"
    track = MODEL_BASED
    about = "Temporal-difference learning in self-play, with a value network"
    may_change = ("device", "threads")
    trained_by = "train.td_net.trainer:TDNetTrainer"
    needs = ("torch",)

    episodes: Annotated[int, Option("games to learn from", low=1)] = 80_000
    rule: Rule = "standard"
    epsilon: Annotated[float, Option("chance of an exploratory move", low=0, high=1)] = 0.2
    td_lambda: Annotated[
        float, Option("how much of the next turn's error a target takes on", low=0, high=1)
    ] = 0.5

    width: Annotated[
        int, Option("the network's size, which sets each layer's", low=NARROWEST, high=2048)
    ] = 128

    round: Annotated[
        int, Option("about how many turns are played between updates", low=1, high=10**6)
    ] = 8192
    epochs: Annotated[int, Option("passes over each round's turns", low=1, high=1000)] = 3
    batch: Annotated[int, Option("turns in a gradient step", low=1, high=2**16)] = 512
    learning_rate: Annotated[float, Option("at first; it falls linearly to 0", low=0, high=1)] = (
        7e-3
    )

    device: Annotated[str, Option("torch's device, such as cpu or cuda")] = "cpu"
    threads: Annotated[int, Option("for the games and for torch", low=1, high=256)] = 1

    def opponents(self) -> list[Agent | None]:
        return [None]
