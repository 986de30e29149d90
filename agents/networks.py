"""The policy and value networks, written once for two backends: NumPy plays and torch trains."""

import abc
import functools
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ptt_env.games import Game
from ptt_env.rules.moves import FEATURES
from ptt_support.storage import Arrays

Tensor = Any


def line_matrices(game: Game) -> Arrays:
    """The fixed matrices that pass features between a board's squares and its lines."""
    members = np.eye(game.drawing.squares, dtype=np.float32)[np.transpose(game.lines)]
    to_lines = members.sum(axis=0) / len(members)
    return {
        "cells to lines": to_lines,
        "lines to cells": to_lines.T.copy(),
        "members": np.concatenate(members),  # every line's first square, then its second, and so on
    }


class Backend(abc.ABC):
    @abc.abstractmethod
    def dense(self, name: str, x: Tensor, size: int) -> Tensor:
        """The affine layer of this name, applied to the last axis."""

    @abc.abstractmethod
    def relu(self, x: Tensor) -> Tensor:
        """The positive part of `x`, which it may overwrite."""

    @abc.abstractmethod
    def matrix(self, name: str) -> Tensor: ...

    def mix(self, name: str, x: Tensor) -> Tensor:
        """One of the `line_matrices`, applied to the first axis."""
        return (self.matrix(name) @ x.reshape(len(x), -1)).reshape(-1, *x.shape[1:])


class NumPy(Backend):
    def __init__(self, weights: Arrays, game: Game) -> None:
        self.weights = weights
        self.matrices = line_matrices(game)

    def dense(self, name: str, x: Tensor, size: int) -> Tensor:
        y = x.reshape(-1, x.shape[-1]) @ self.weights[f"{name}.weight"].T
        y += self.weights[f"{name}.bias"]
        return y.reshape(*x.shape[:-1], size)

    def relu(self, x: Tensor) -> Tensor:
        return np.maximum(x, 0, out=x)

    def matrix(self, name: str) -> Tensor:
        return self.matrices[name]


@dataclass(frozen=True)
class Network:
    game: Game
    kind: str  # "lines" or "mlp"
    width: int
    depth: int

    def __call__(self, nn: Backend, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, cells) and values (batch, 1)."""
        batch = len(observations)
        cells = self.game.cells
        size = self.game.drawing.squares
        if self.kind == "mlp":
            hidden = observations
            for layer in range(self.depth):
                hidden = nn.relu(nn.dense(f"hidden{layer}", hidden, self.width))
            return nn.dense("logits", hidden, cells), nn.dense("value", hidden, 1)
        # Cells come first, so that passing features between cells and lines is one product.
        if self.game.drawing.nested:
            inputs = observations.reshape(batch, size, size, FEATURES).swapaxes(0, 2)
            features, squares = self._ultimate(nn, inputs)
        else:
            inputs = observations.reshape(batch, size, FEATURES).swapaxes(0, 1)
            features = squares = self._board(nn, "board", inputs, self.depth)
        # A cell's logit is linear in its own inputs, as a move's worth is in its odds.
        logits = (nn.dense("logits", features, FEATURES) * inputs).sum(-1)
        summary = nn.relu(nn.dense("summary", squares.sum(0) / size, 2 * self.width))
        return logits.swapaxes(0, -1).reshape(batch, cells), nn.dense("value", summary, 1)

    def _board(self, nn: Backend, name: str, inputs: Tensor, rounds: int) -> Tensor:
        """Features (squares, ..., width) for a board. Shared weights respect the symmetries."""
        width = self.width
        count = len(self.game.lines)
        # A line starts as a product over its cells, the form of a chance of completing it.
        factors = nn.mix("members", nn.dense(f"{name}_factors", inputs, width))
        lines = functools.reduce(operator.mul, factors.reshape(-1, count, *factors.shape[1:]))
        cells = nn.dense(f"{name}_cells", inputs, width)
        for n in range(rounds):
            if n:
                heard = nn.mix("cells to lines", cells)
                lines = lines + nn.relu(nn.dense(f"{name}_lines{n}", heard, width))
            whole = nn.dense(f"{name}_whole{n}", lines.sum(0) / count, width)
            heard = cells + nn.mix("lines to cells", lines) + whole
            cells = nn.relu(nn.dense(f"{name}_cells{n}", heard, width))
        return cells

    def _ultimate(self, nn: Backend, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Features (cell, board, batch, width) and (board, batch, width)."""
        cells = self._board(nn, "small", inputs, 1)
        boards = self._board(nn, "large", cells.sum(0) / 3, self.depth)
        # A move matters for the board that it is in, and for the one that it sends the opponent to.
        within = nn.dense("within", boards, self.width)
        sent_to = nn.dense("sent_to", boards, self.width)
        return nn.relu(cells + within[None] + sent_to[:, None]), boards
