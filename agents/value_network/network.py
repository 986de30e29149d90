"""The value network's weights, and where an agent finds them."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from agents.learned import Weights, game_in, weight_files, weights_by_game
from agents.value_network.evaluator import Evaluator
from agents.value_network.features import feature_shape, geometry_of
from ptt_env.games import Game
from ptt_support.arrays import Floats32
from ptt_support.storage import Arrays, read_arrays, reading

LEARNER = "td-net"
NARROWEST = 8
_REMEMBERED_BYTES = 2**19  # about what a core's own cache holds
_KEY_BYTES = 16


def _widths(game: Game, width: int) -> tuple[list[int], list[int]]:
    """The widths of the layers that each board passes through, and of those that join them."""
    if game.start.boards() == 1:
        # It predicts what each outcome of each move is worth, and the best move gives the value.
        # On 3×3 that plays better than predicting the value, for the same training.
        return [3 * width // 4, width // 2, width // 2, 2 * game.cells + 1], []
    return [width // 4, width // 8], [width, width // 4, 1]


def layer_shapes(game: Game, width: int) -> list[tuple[int, int]]:
    """Each layer is a matrix with a row for each input, and a last row of biases."""
    each, joint = _widths(game, width)
    pairs = [
        *itertools.pairwise([math.prod(feature_shape(game)), *each]),
        *itertools.pairwise([game.start.boards() * each[-1], *joint]),
    ]
    return [(inputs + 1, outputs) for inputs, outputs in pairs]


class ValueNetwork:
    """A perceptron with ReLUs, from a position's features to its value between −1 and 1."""

    def __init__(self, game: Game, width: int, arrays: Arrays) -> None:
        layers = [arrays[f"layer{number}"] for number in range(len(arrays))]
        if width < NARROWEST or [layer.shape for layer in layers] != layer_shapes(game, width):
            raise ValueError(f"its layers do not fit {game} and the width {width}")
        self.game = game
        self.join = len(_widths(game, width)[0])
        self.weights = np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)
        firsts = np.cumsum([0, *(layer.size for layer in layers[:-1])])
        sizes = np.array([layer.shape for layer in layers]) - (1, 0)
        self.layers = np.column_stack([firsts, sizes]).astype(np.int64)

    def evaluator(self) -> Evaluator:
        """A new evaluator, which remembers nothing."""
        shape = feature_shape(self.game)
        widest = int(self.layers[:, 1:].max())
        signals = np.zeros((len(self.layers) + 1, widest), np.float32)
        joined = int(self.layers[self.join, -1]) if self.join < len(self.layers) else 1
        slots = 2 ** round(math.log2(_REMEMBERED_BYTES / (4 * joined + _KEY_BYTES)))
        return Evaluator(
            self.weights,
            self.layers,
            self.join,
            geometry_of(self.game),
            signals[0, : math.prod(shape)].reshape(shape),
            signals,
            np.empty(widest, np.int64),
            np.empty((slots, joined), np.float32),
            np.full((slots, 2), -1, np.int64),
            np.zeros(1, np.int64),
        )


def named_layers(layers: Sequence[Floats32]) -> Arrays:
    return {f"layer{number}": layer for number, layer in enumerate(layers)}


def read_networks(run: str | None) -> dict[str, Weights[ValueNetwork]]:
    """The networks by the games that they play. The learner's name stands for the shipped ones."""
    files = weight_files(LEARNER, None if run == LEARNER else run)
    return weights_by_game(map(_read_network, files))


def _read_network(path: Path) -> Weights[ValueNetwork]:
    with reading(path):
        record, arrays = read_arrays(path, f"{LEARNER} weights")
        game = game_in(record["config"])
        network = ValueNetwork(game, record["config"]["width"], arrays)
        if not np.isfinite(network.weights).all():
            raise ValueError("the weights are not finite")
        return Weights(network, path, game)
