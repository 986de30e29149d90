"""The policy and value networks, written once for two backends: NumPy plays and torch trains."""

import abc
from dataclasses import dataclass
from typing import Any

import numpy as np

from ptt_env.rules.base import BITS, LINE_SETS, LINES
from ptt_env.rules.moves import FEATURES
from ptt_env.storage import Arrays

Tensor = Any

_CELLS_TO_LINES = BITS[LINE_SETS].astype(np.float32) / 3
MATRICES = {
    "cells to lines": _CELLS_TO_LINES,
    "lines to cells": _CELLS_TO_LINES.T.copy(),
    "members": np.eye(9, dtype=np.float32)[
        np.transpose(LINES).ravel()
    ],  # each line's 1st, 2nd, 3rd
}


class Backend(abc.ABC):
    @abc.abstractmethod
    def dense(self, name: str, x: Tensor, size: int) -> Tensor:
        """The affine layer of this name, applied to the last axis."""

    @abc.abstractmethod
    def relu(self, x: Tensor) -> Tensor:
        """May overwrite `x`."""

    @abc.abstractmethod
    def matrix(self, name: str) -> Tensor: ...

    def mix(self, name: str, x: Tensor) -> Tensor:
        """One of MATRICES, applied to the first axis."""
        return (self.matrix(name) @ x.reshape(len(x), -1)).reshape(-1, *x.shape[1:])


class NumPy(Backend):
    def __init__(self, weights: Arrays) -> None:
        self.weights = weights

    def dense(self, name: str, x: Tensor, size: int) -> Tensor:
        y = x.reshape(-1, x.shape[-1]) @ self.weights[f"{name}.weight"].T
        y += self.weights[f"{name}.bias"]
        return y.reshape(*x.shape[:-1], size)

    def relu(self, x: Tensor) -> Tensor:
        return np.maximum(x, 0, out=x)

    def matrix(self, name: str) -> Tensor:
        return MATRICES[name]


@dataclass(frozen=True)
class Network:
    kind: str  # "lines" or "mlp"
    width: int
    depth: int

    def __call__(self, nn: Backend, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch, cells) and values (batch, 1)."""
        batch, cells = len(observations), observations.shape[1] // FEATURES
        if self.kind == "mlp":
            hidden = observations
            for layer in range(self.depth):
                hidden = nn.relu(nn.dense(f"hidden{layer}", hidden, self.width))
            return nn.dense("logits", hidden, cells), nn.dense("value", hidden, 1)
        # Cells come first, so that passing features between cells and lines is one product.
        if cells == 9:
            inputs = observations.reshape(batch, 9, FEATURES).swapaxes(0, 1)
            features = squares = self._board(nn, "board", inputs, self.depth)
        else:
            inputs = observations.reshape(batch, 9, 9, FEATURES).swapaxes(0, 2)
            features, squares = self._ultimate(nn, inputs)
        # A cell's logit is linear in its own inputs, as a move's worth is in its odds.
        logits = (nn.dense("logits", features, FEATURES) * inputs).sum(-1)
        summary = nn.relu(nn.dense("summary", squares.sum(0) / 9, 2 * self.width))
        return logits.swapaxes(0, -1).reshape(batch, cells), nn.dense("value", summary, 1)

    def _board(self, nn: Backend, name: str, inputs: Tensor, rounds: int) -> Tensor:
        """Features (9, ..., width) for a 3×3 board. Shared weights respect the symmetries."""
        width = self.width
        # A line starts as a product over its cells, the form of a chance of completing it.
        factors = nn.mix("members", nn.dense(f"{name}_factors", inputs, width))
        first, second, third = factors.reshape(3, 8, *factors.shape[1:])
        lines, cells = first * second * third, nn.dense(f"{name}_cells", inputs, width)
        for n in range(rounds):
            if n:
                heard = nn.mix("cells to lines", cells)
                lines = lines + nn.relu(nn.dense(f"{name}_lines{n}", heard, width))
            whole = nn.dense(f"{name}_whole{n}", lines.sum(0) / 8, width)
            heard = cells + nn.mix("lines to cells", lines) + whole
            cells = nn.relu(nn.dense(f"{name}_cells{n}", heard, width))
        return cells

    def _ultimate(self, nn: Backend, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Features (cell, board, batch, width) and (board, batch, width)."""
        cells = self._board(nn, "small", inputs, 1)
        boards = self._board(nn, "large", cells.sum(0) / 3, self.depth)
        # A move matters for the board that it is in, and for the one that it sends the opponent to.
        within, sent_to = (nn.dense(name, boards, self.width) for name in ("within", "sent_to"))
        return nn.relu(cells + within[None] + sent_to[:, None]), boards
