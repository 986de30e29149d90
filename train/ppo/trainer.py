"""MaskablePPO, run a rollout at a time so that it can be measured, stopped and resumed."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import VecEnvWrapper

from agents.learned import games_of
from agents.networks import Network
from agents.ppo.agent import NetworkPlayer, NetworkScorer
from evaluate.analysis.curves import Point
from ptt_env.agent.base import Agent
from ptt_env.envs.arguments import Arguments
from ptt_env.envs.batch import Batch
from ptt_env.rules import dice
from ptt_env.sb3 import TicTacToeVecEnv
from ptt_support.arrays import reuse_freed_memory
from ptt_support.errors import PttError
from ptt_support.storage import Arrays
from train.base import Trainer
from train.networks import TorchNetwork, usable_device
from train.ppo.config import Config
from train.ppo.policy import PastSelf, Policy
from train.run_folder import TENSORBOARD

MEASUREMENTS = 8


class _PaidForLosing(VecEnvWrapper):
    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, over, infos = self.venv.step_wait()
        return observations, -rewards, over, infos


class PPOTrainer(Trainer):
    """A rollout's luck depends only on the seed and the step, so stopping changes nothing."""

    config: Config

    def __init__(self, config: Config) -> None:
        torch.set_num_threads(config.threads)
        reuse_freed_memory()
        self.config = config
        self.source = config.source()
        self.opponents = config.opponents()
        self._samples_a_step = 2 if None in self.opponents else 1  # its past self replies too
        self.batch = Batch(config.envs, config.game, Arguments(rule=config.rule, grid=self.source))
        for opponent in filter(None, self.opponents):
            self.batch.set_opponent(opponent)  # refuses one that does not fit in memory
        self.env = TicTacToeVecEnv(self.batch)
        shape = Network(config.get_game(), config.network, config.width, config.depth)
        self.model = MaskablePPO(
            Policy,
            self.env,
            n_steps=config.rollout,
            batch_size=config.batch,
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip,
            vf_coef=config.value_weight,
            policy_kwargs={"network": shape},
            seed=dice.key(config.seed) % 2**31,
            device=usable_device(config.device),
        )
        self.model.set_logger(Logger(None, []))
        self.network: TorchNetwork = self.model.policy.mlp_extractor  # type: ignore[assignment]
        self.past_self = PastSelf(TorchNetwork(shape), self.model.device)
        self.snapshots = [self.network.arrays()]
        self._begin_rollout()
        self.model._last_obs = self.env.reset()
        self.model._last_episode_starts = np.ones(config.envs, np.bool_)
        self.samples = self.past_self.moves  # its openings
        self.past_self.moves = 0

    def advance(self, until: int) -> None:
        config = self.config
        model = self.model
        self._begin_rollout()
        left = self.share_left
        model.lr_schedule = lambda _: config.learning_rate * left
        model.ent_coef = config.entropy_end + (config.entropy - config.entropy_end) * left
        try:
            model.learn(config.envs * config.rollout, reset_num_timesteps=False)
        finally:  # torch may have tripped over the NaNs first
            if not all(weights.isfinite().all() for weights in self.network.parameters()):
                raise PttError("training diverged; lower the learning rate or the losses' weights")
        self.samples += model.num_timesteps - self.done + self.past_self.moves
        self.past_self.moves = 0
        self.done = model.num_timesteps
        rollouts = self.done // (config.envs * config.rollout)
        if rollouts % config.snapshot_every == 0:
            self.snapshots = [*self.snapshots, self.network.arrays()][-config.snapshots :]

    def pay_for_losing(self) -> None:
        self.model.env = _PaidForLosing(self.env)

    def _begin_rollout(self) -> None:
        self.batch.rng = rng = np.random.default_rng([self.config.seed, self.done])
        set_random_seed(int(rng.integers(2**31)))
        opponent = self.opponents[int(rng.integers(len(self.opponents)))]
        if opponent is None:
            self.past_self.network.load_arrays(self.snapshots[rng.integers(len(self.snapshots))])
        self.env.set_opponent(opponent or self.past_self)

    @property
    def is_finished(self) -> bool:
        """Steps are rounded up to whole rollouts, and samples down."""
        if self.config.samples is None:
            return super().is_finished
        samples_a_rollout = self._samples_a_step * self.config.envs * self.config.rollout
        return self.samples + samples_a_rollout > self.config.samples

    def next_measurement(self) -> int:
        steps = self.config.steps
        if self.config.samples:
            steps = max(self.config.samples // self._samples_a_step, 1)
        every = math.ceil(steps / MEASUREMENTS)
        return (self.done // every + 1) * every

    def agent(self) -> Agent:
        scorer = NetworkScorer(self.network.network, self.weights())
        return NetworkPlayer(dict.fromkeys(games_of(self.config.get_game()), scorer))

    def weights(self) -> Arrays:
        return self.network.arrays()

    def checkpoint(self) -> Arrays:
        games = self.env.get_state()
        groups = {"weights": self.weights(), "games": {"slots": games.slots, "grids": games.grids}}
        groups |= {f"snapshot{n}": snapshot for n, snapshot in enumerate(self.snapshots)}
        for number, state in self.model.policy.optimizer.state_dict()["state"].items():
            groups[f"adam{number}"] = {key: tensor.cpu().numpy() for key, tensor in state.items()}
        return {
            f"{name}:{key}": array for name, group in groups.items() for key, array in group.items()
        }

    def restore(self, arrays: Arrays, done: int) -> None:
        groups: dict[str, Arrays] = {}
        for path, array in arrays.items():
            name, _, key = path.partition(":")
            groups.setdefault(name, {})[key] = array
        self.network.load_arrays(groups["weights"])
        self.snapshots = [group for name, group in groups.items() if name.startswith("snapshot")]
        moments: dict[int, Any] = {
            int(name.removeprefix("adam")): {
                key: torch.tensor(array) for key, array in group.items()
            }
            for name, group in groups.items()
            if name.startswith("adam")
        }
        optimizer = self.model.policy.optimizer
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        games = dataclasses.replace(self.env.get_state(), **groups["games"])  # type: ignore[arg-type]
        self.model._last_obs = self.env.set_state(games)
        self.done = self.model.num_timesteps = done

    @contextlib.contextmanager
    def logging_in(self, folder: Path) -> Iterator[None]:
        logger = Logger(None, [TensorBoardOutputFormat(str(folder / TENSORBOARD))])
        self.model.set_logger(logger)
        with contextlib.closing(logger):
            yield

    def log(self, point: Point) -> None:
        for figure in list(point)[1:]:
            self.model.logger.record(f"validation/{figure}", point[figure])
        self.model.logger.dump(self.done)
