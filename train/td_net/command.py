"""Train a value network by self-play TD, from the rules, the odds and the games' results."""

from collections.abc import Sequence

from ptt_support.commands import command
from ptt_support.errors import require_extra
from train.runs import Run, config_from_flags, print_run, run_training
from train.td_net.config import Config


def train(config: Config) -> Run:
    """Train, save the run folder, and return it with the curve and the results."""
    require_extra("ppo", "torch")
    from train.td_net.trainer import TDNetTrainer

    return run_training(config, TDNetTrainer(config))


@command()
def main(argv: Sequence[str] | None = None) -> None:
    config = config_from_flags(Config, argv, __doc__)
    print_run(config, train(config))
