"""PPO's settings."""

from dataclasses import dataclass
from typing import Annotated, Literal

from evaluate.flags import Rule
from ptt_env.bench.tracks import MODEL_FREE
from ptt_support.errors import PttError
from ptt_support.memory import require_memory
from ptt_support.settings import Option
from train.base import RunConfig


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    algorithm = "ppo"
    unit = "steps"
    track = MODEL_FREE
    about = "Masked PPO, by default in self-play with weights shared over cells and lines"
    may_change = ("device", "threads")
    trained_by = "train.ppo.trainer:PPOTrainer"
    needs = ("torch", "sb3_contrib", "tensorboard")

    steps: Annotated[int, Option("the learner's moves, rounded up to whole rollouts", low=1)] = (
        5_000_000
    )
    rule: Rule = "standard"
    opponent: Annotated[tuple[str, ...], Option("self or agents; each rollout draws one")] = (
        "self",
    )
    snapshots: Annotated[int, Option("earlier selves to keep", low=1, high=1000)] = 4
    snapshot_every: Annotated[int, Option("rollouts between snapshots", low=1)] = 8

    network: Annotated[
        Literal["lines", "mlp"], Option("weights shared over cells and lines, or a perceptron")
    ] = "lines"
    width: Annotated[int, Option("features of a cell, or of a layer", low=1, high=4096)] = 32
    depth: Annotated[int, Option("rounds through the lines, or layers", low=1, high=32)] = 3

    envs: Annotated[int, Option("games played side by side", low=1)] = 512
    rollout: Annotated[int, Option("steps of each game in a rollout", low=1)] = 16
    batch: Annotated[int, Option("steps in a gradient step", low=2)] = 512
    epochs: Annotated[int, Option("passes over each rollout", low=1, high=1000)] = 1
    learning_rate: Annotated[float, Option("at first; it falls linearly to 0", low=0, high=1)] = (
        6e-3
    )
    gae_lambda: Annotated[
        float, Option("low, since the dice drown a move's effect on later rewards", low=0, high=1)
    ] = 0.1
    clip: Annotated[float, Option("PPO's clip range", low=0, high=10**12)] = 0.2
    entropy: Annotated[float, Option("weight of the entropy bonus at first", low=0)] = 0.1
    entropy_end: Annotated[float, Option("and at the end", low=0)] = 0.04
    value_weight: Annotated[float, Option("weight of the value loss", low=0)] = 2.0

    device: Annotated[str, Option("torch's device, such as cpu or cuda")] = "cpu"
    threads: Annotated[int, Option("torch's threads", low=1, high=256)] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        size = self.envs * self.rollout
        if not self.opponent:
            raise PttError("opponent must name at least one agent, or self")
        if size % self.batch:
            raise PttError(f"batch ({self.batch:,}) must divide envs × rollout ({size:,})")
        require_memory(size * self.get_game().cells * 64, f"a rollout of {size:,} steps")
