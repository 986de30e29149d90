"""How a game's cells lie on the page, and the lines and symmetries that follow from that."""

import itertools
from dataclasses import dataclass

import numpy as np

Cells = tuple[int, ...]

_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


@dataclass(frozen=True)
class Drawing:
    """Rows and columns of squares. A square is a cell, or if `nested` a board of the same shape."""

    rows: int
    columns: int
    nested: bool = False

    @property
    def squares(self) -> int:
        return self.rows * self.columns

    def lines(self, length: int) -> tuple[Cells, ...]:
        """Every run of this many squares: across, then down, then diagonally."""
        squares = list(itertools.product(range(self.rows), range(self.columns)))
        runs = []
        for down, across in _DIRECTIONS:
            for row, column in squares:
                run = [(row + n * down, column + n * across) for n in range(length)]
                if run[-1] in squares:
                    runs.append(tuple(squares.index(square) for square in run))
        return tuple(dict.fromkeys(runs))

    def symmetries(self) -> tuple[Cells, ...]:
        """The rotations and reflections that keep the shape, starting with the identity.

        In each, new cell i is old cell `order[i]`.
        """
        plain = np.arange(self.squares).reshape(self.rows, self.columns)
        turned = (np.rot90(side, turns) for side in (plain, plain.T) for turns in range(4))
        orders = [each.ravel() for each in turned if each.shape == plain.shape]
        if self.nested:
            orders = [(self.squares * order[:, None] + order).ravel() for order in orders]
        return tuple(dict.fromkeys(tuple(order.tolist()) for order in orders))
