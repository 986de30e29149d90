"""Train a network by masked PPO, from game rewards alone."""

from collections.abc import Sequence

from ptt_support.commands import command
from ptt_support.errors import require_extra
from train.ppo.config import Config
from train.runs import Run, config_from_flags, print_run, run_training


def train(config: Config) -> Run:
    """Train, save the run folder, and return it with the curve and the results."""
    require_extra("ppo", "torch", "sb3_contrib", "tensorboard")
    from train.ppo.trainer import PPOTrainer

    return run_training(config, PPOTrainer(config))


@command()
def main(argv: Sequence[str] | None = None) -> None:
    config = config_from_flags(Config, argv, __doc__)
    print_run(config, train(config))
