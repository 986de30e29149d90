"""TD learning with a network: play a round of games, then fit the network to their targets."""

import math

import numpy as np
import torch

from agents.td_net import TDNet
from agents.value_network.features import (
    MARK,
    ODDS,
    SIDE,
    feature_shape,
    geometry_of,
    write_features,
)
from agents.value_network.network import ValueNetwork, layer_shapes, named_layers
from ptt_env.agent.base import Agent
from ptt_env.rules import dice
from ptt_support.arrays import Floats, Floats32, Ints, Stream, reuse_freed_memory
from ptt_support.errors import PttError
from ptt_support.storage import Arrays
from ptt_support.threads import in_threads
from train.base import Trainer
from train.networks import usable_device
from train.td_net.config import Config
from train.td_net.self_play import Turns, self_play
from train.td_net.soap import Soap

TURNS_A_CELL = 8  # a longer game is cut short, which TD's targets allow
NEAR_THE_BEST = 0.2  # on the values' scale, from −1 to 1


class TDNetTrainer(Trainer):
    """A round's luck depends only on the seed and the episode, so stopping changes nothing."""

    config: Config
    first_measurement = 1000

    def __init__(self, config: Config) -> None:
        torch.set_num_threads(config.threads)
        reuse_freed_memory()
        self.config = config
        self.source = config.source()
        self.game = config.get_game()
        self.opponents = config.opponents()
        self.device = usable_device(config.device)
        self.layers = [
            torch.tensor(layer, dtype=torch.float32, device=self.device, requires_grad=True)
            for layer in _first_layers(config)
        ]
        self.optimiser = Soap(self.layers)

    def advance(self, until: int) -> None:
        config = self.config
        game = self.game
        games = min(max(config.round // game.cells, 1), self.episodes_left)
        grids, streams = self.deal(self.done, games)
        turns, played = self.play(grids, streams)

        rng = np.random.default_rng([config.seed, self.done])
        learning_rate = config.learning_rate * self.share_left
        batches = math.ceil(len(played) / config.batch)
        for _ in range(config.epochs):
            for rows in np.array_split(rng.permutation(played), batches):
                loss = self.loss(turns, rows, grids)
                if not loss.isfinite():
                    raise PttError("training diverged; lower the learning rate")
                self.optimiser.step(torch.autograd.grad(loss, self.layers), learning_rate)
        self.done += games
        self.samples += len(played)

    def play(self, grids: Floats, streams: Stream) -> tuple[Turns, Ints]:
        """The turns of a game on each grid, and the rows that they fill. Threads share them."""
        config = self.config
        start = self.game.start
        longest = self.game.cells * TURNS_A_CELL
        turns = Turns.empty(start, len(grids) * longest)
        network = self.network()

        def play_some(games: Ints) -> Ints:
            first = games[0] * longest
            end = (games[-1] + 1) * longest
            own = Turns._make(field[first:end] for field in turns)
            rates = config.epsilon, config.td_lambda
            filled = self_play(start, network.evaluator(), grids, streams, games, *rates, own)
            return np.arange(first, first + filled)

        shares = np.array_split(np.arange(len(grids)), min(config.threads, len(grids)))
        with in_threads(play_some, shares, len(shares)) as rows:
            return turns, np.concatenate(list(rows))

    def loss(self, turns: Turns, rows: Ints, grids: Floats) -> torch.Tensor:
        values = self.values(turns.states[rows], grids, turns.games[rows])
        targets = torch.from_numpy(turns.targets[rows]).to(values)
        loss = torch.nn.functional.mse_loss(values.max(dim=1).values, targets)
        if self.game.start.boards() > 1:
            return loss
        # Self-play has valued every move, so each is a lesson. Those near the best matter most.
        moves = torch.from_numpy(turns.move_values[rows]).to(values)
        weights = ((moves - moves.amax(dim=1, keepdim=True)) / NEAR_THE_BEST).exp()
        return loss + (weights * (values - moves).square()).sum(dim=1).mean()

    def values(self, states: Ints, grids: Floats, grid_index: Ints) -> torch.Tensor:
        """What the compiled evaluator computes, for a batch and with gradients.

        A state's value is the largest in its row. On a single board, that has one for each square.
        """
        game = self.game
        features = np.empty((len(states), game.start.boards(), *feature_shape(game)), np.float32)
        write_features(game.start, geometry_of(game), states, grids, grid_index, features)
        signal = shown = torch.from_numpy(features).to(self.device)
        for number, layer in enumerate(self.layers):
            # A row is a board at first, and all of a position's boards from the joining layer on.
            inputs = (signal.relu() if number else signal).reshape(-1, len(layer) - 1)
            signal = torch.addmm(layer[-1], inputs, layer[:-1])
        if game.start.boards() > 1:
            return signal.tanh()
        squares = shown[:, 0, : game.cells]
        good = squares[..., ODDS]
        bad = squares[..., SIDE + ODDS]
        if_good, if_bad, if_neutral = torch.split(signal, game.cells, dim=1)
        expected = good * if_good + bad * if_bad + (1 - good - bad) * if_neutral
        return expected.masked_fill(squares[..., MARK] + squares[..., SIDE + MARK] > 0, -1)

    def network(self) -> ValueNetwork:
        return ValueNetwork(self.game, self.config.width, self.weights())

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
    rng = np.random.default_rng(dice.key(config.seed, "weights"))
    shapes = layer_shapes(config.get_game(), config.width)
    layers = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    layers[-1] *= 0.1  # so that every position starts near a tie
    return layers
