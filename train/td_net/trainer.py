"""TD learning with a network: play a round of games, then fit the network to their targets."""

import numpy as np
import torch

from agents.td_net import TDNet
from agents.value_network.features import feature_shape, geometry_of, write_features
from agents.value_network.network import ValueNetwork, layer_shapes, named_layers
from ptt_env import dice
from ptt_env.agent import Agent
from ptt_env.grids.source import grids_key
from ptt_support.arrays import Floats, Floats32, Ints
from ptt_support.errors import PttError
from ptt_support.storage import Arrays
from train.judge import next_round_number
from train.networks import usable_device
from train.runs import Trainer
from train.td_net.config import Config
from train.td_net.self_play import Turns, self_play
from train.td_net.soap import Soap

TURNS_A_CELL = 8  # a longer game is cut short, which TD's targets allow


class TDNetTrainer(Trainer):
    """A round's luck depends only on the seed and the episode, so stopping changes nothing."""

    def __init__(self, config: Config) -> None:
        torch.set_num_threads(config.threads)
        np.empty(30 * 2**20, np.uint8)  # glibc then reuses smaller blocks without page faults
        self.config, self.source, self.game = config, config.source(), config.get_game()
        self.opponents, self.device = config.opponents(), usable_device(config.device)
        self.layers = [
            torch.tensor(layer, dtype=torch.float32, device=self.device, requires_grad=True)
            for layer in _first_layers(config)
        ]
        self.optimiser = Soap(self.layers)

    def advance(self, until: int) -> None:
        config, game = self.config, self.game
        games = min(max(config.round // game.cells, 1), config.episodes - self.done)
        grids = self.source.numbered(grids_key(config.seed), self.done, games)
        streams = np.empty((games, 1), np.uint64)
        dice.start_streams(streams, dice.key(config.seed, "td-net"), self.done)

        turns = Turns.empty(game.start, games * game.cells * TURNS_A_CELL)
        evaluator, rates = self.network().evaluator(), (config.epsilon, config.td_lambda)
        played = self_play(game.start, evaluator, grids, streams, *rates, turns)

        rng = np.random.default_rng([config.seed, self.done])
        learning_rate = config.learning_rate * (1 - self.done / config.episodes)
        for _ in range(config.epochs):
            for rows in np.array_split(rng.permutation(played), -(-played // config.batch)):
                values = self.values(turns.states[rows], grids, turns.games[rows])
                targets = torch.from_numpy(turns.targets[rows]).to(values)
                loss = torch.nn.functional.mse_loss(values, targets)
                if not loss.isfinite():
                    raise PttError("training diverged; lower the learning rate")
                self.optimiser.step(torch.autograd.grad(loss, self.layers), learning_rate)
        self.done += games

    def values(self, states: Ints, grids: Floats, grid_index: Ints) -> torch.Tensor:
        """What the compiled evaluator computes, for a batch and with gradients."""
        game = self.game
        features = np.empty((len(states), game.start.boards(), *feature_shape(game)), np.float32)
        write_features(game.start, geometry_of(game), states, grids, grid_index, features)
        signal = torch.from_numpy(features).to(self.device)
        for number, layer in enumerate(self.layers):
            # A row is a board at first, and all of a position's boards from the joining layer on.
            inputs = (signal.relu() if number else signal).reshape(-1, len(layer) - 1)
            signal = torch.addmm(layer[-1], inputs, layer[:-1])
        return signal[:, 0].tanh()

    def network(self) -> ValueNetwork:
        return ValueNetwork(self.game, self.config.width, self.weights())

    def next_measurement(self) -> int:
        return next_round_number(max(self.done, 999))

    def agent(self) -> Agent:
        return TDNet(depth=1, network=self.network())

    def weights(self) -> Arrays:
        return named_layers([layer.detach().cpu().numpy() for layer in self.layers])

    def checkpoint(self) -> Arrays:
        memory = {name: tensor.cpu().numpy() for name, tensor in self.optimiser.state.items()}
        return self.weights() | memory

    @torch.no_grad()
    def restore(self, arrays: Arrays, done: int) -> None:
        tensors = dict(zip(self.weights(), self.layers, strict=True)) | self.optimiser.state
        for name, tensor in tensors.items():
            tensor.copy_(torch.tensor(arrays[name]).reshape(tensor.shape))
        self.done = done


def _first_layers(config: Config) -> list[Floats32]:
    game, rng = config.get_game(), np.random.default_rng(dice.key(config.seed, "weights"))
    shapes = layer_shapes(game, config.width)
    layers = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    layers[-1] *= 0.1  # so that every position starts near a tie
    return layers
