"""Putting cells in the game's order, by the columns that number them or give their coordinates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ptt_env.games import Game, game_names, get_game
from ptt_env.games.drawing import Drawing
from ptt_env.grids.check import cell_counts
from ptt_env.grids.columns import Column, Where
from ptt_support.arrays import Ints
from ptt_support.errors import PttError, brief

HOW_TO_PLACE = "to place the cells, number them in a column named cell, or in two named row and col"


def _drawings_for(cells: int | None, game: Game | None) -> list[Drawing]:
    """The boards that a file may be meant for."""
    games = [game] if game else map(get_game, game_names())
    return [each.drawing for each in games if cells in (None, each.cells)]


def is_board_of_rows(
    rows: int, columns: int, cells: int | None, game: Game | None, where: str, insist: bool = False
) -> bool:
    """Whether lists of triples, this many and this long, are one board's rows and not a pool.

    `insist` is for lists that are known not to be a pool.
    """
    if columns in cell_counts(cells) and not insist:
        return False
    drawings = _drawings_for(cells, game)
    if Drawing(rows, columns) in drawings or (not drawings and rows * columns == cells):
        return True
    if any(each.nested and rows == columns == each.squares for each in drawings):
        raise PttError(
            f"{where}: {rows} lists of {columns} cells may be Ultimate's boards or its rows; "
            f"give one list of {rows * columns} cells, board by board"
        )
    if insist or rows * columns == cells:
        raise PttError(f"{where}: {rows} rows of {columns} cells do not fit {game or 'any game'}")
    return False


def in_cell_order(
    listed: Ints, columns: Sequence[Column], game: Game | None, source: str, where: Where
) -> tuple[Ints, Sequence[Column]]:
    """Each row of `listed` holds one grid's indices into the columns.

    This sorts them by cell, and also returns the columns that it went by.
    """
    nested = (each for each in _drawings_for(listed.shape[1], None) if each.nested)
    placer = _Placer(listed, columns, game.drawing if game else next(nested, None), source, where)
    return next(filter(None, map(placer.sorted_by, placer.ways())), (listed, ()))


def named(way: Sequence[Column]) -> str:
    return " and ".join(brief(column.name) for column in way)


@dataclass
class _Placer:
    """A way to place the cells is one column of numbers, or a column of rows and one of columns."""

    listed: Ints
    columns: Sequence[Column]
    drawing: Drawing | None
    source: str
    where: Where

    def _with_role(self, role: str) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def ways(self) -> Iterator[tuple[Column, ...]]:
        yield from zip(self._with_role("cell") + self._with_role("square"))
        yield from zip(self._with_role("row"), self._with_role("col"), strict=False)

    def sorted_by(self, way: tuple[Column, ...]) -> tuple[Ints, Sequence[Column]] | None:
        """The result of `in_cell_order`, or None if these columns turn out not to say."""
        first, strict = way[0], way[0].role == "cell"
        if strict and first.fault:
            raise PttError(f"{self.where(len(first))}: {first.name} {first.fault}")
        if any(column.fault for column in way):
            return None
        counts = [len(np.unique(column.numbers()[self.listed[0]])) for column in way]
        sizes = self._sizes(way, counts)
        if self.drawing and self.drawing.nested and math.prod(counts) <= self.drawing.squares:
            # They count within a small board, so another column must say which board that is.
            if boards := [column for column in self._with_role("board") if not column.fault]:
                within = [self.drawing.rows, self.drawing.columns]
                way = boards[0], *way
                sizes = [self.drawing.squares, *(within if way[2:] else [self.drawing.squares])]
            elif not strict:
                return None
        try:
            return self._sorted(way, sizes), way
        except PttError:
            if strict or not self._is_sorted(way):
                raise
            return None  # some other numbering, such as 11, 12, 13, 21, that follows the rows

    def _sizes(self, way: tuple[Column, ...], counts: list[int]) -> list[int]:
        """How many values each column should have on this board."""
        cells = self.listed.shape[1]
        if len(way) == 1:
            return [cells]
        if not self.drawing:
            rows = counts[0] if cells % counts[0] == 0 else math.isqrt(cells)
            return [rows, cells // rows]
        power = 2 if self.drawing.nested else 1
        sizes = [self.drawing.rows**power, self.drawing.columns**power]
        if counts != sizes and math.prod(counts) == cells:
            raise PttError(
                f"{self.source}: {named(way)} give {counts[0]} rows of {counts[1]} cells, "
                f"but the board has {sizes[0]} rows of {sizes[1]}"
            )
        return sizes

    def _sorted(self, way: tuple[Column, ...], sizes: list[int]) -> Ints:
        indices = [self._from_zero(column, size) for column, size in zip(way, sizes, strict=True)]
        if self.drawing and self.drawing.nested and way[0].role == "row":
            # Rows and columns run across the whole picture, but actions go board by board.
            sizes = [self.drawing.rows, self.drawing.columns]
            rows, columns = map(np.divmod, indices, sizes)
            indices, sizes = [rows[0], columns[0], rows[1], columns[1]], sizes * 2
        actions = np.asarray(np.ravel_multi_index(indices, sizes))
        order = actions.argsort(axis=1, kind="stable")
        by_cell = np.take_along_axis(self.listed, order, axis=1)
        repeats = np.diff(np.take_along_axis(actions, order, axis=1)) == 0
        if repeats.any():
            at = int(by_cell[:, 1:][repeats].min())
            place = ", ".join(f"{column.name} {column.numbers()[at]:g}" for column in way)
            raise PttError(f"{self.where(at)}: {place} is listed twice; {HOW_TO_PLACE}")
        return by_cell

    def _from_zero(self, column: Column, size: int) -> Ints:
        values = column.numbers()[self.listed]
        first = np.where((values == 0).any(axis=1, keepdims=True), 0, 1)
        if (wrong := ~np.isin(values - first, np.arange(size))).any():
            grid, cell = np.argwhere(wrong)[0]
            raise PttError(
                f"{self.where(self.listed[grid, cell])}: {column.name} is {values[grid, cell]:g}, "
                f"not a whole number from {first[grid, 0]} to {first[grid, 0] + size - 1}; "
                "the numbering skips a place, or is for another board"
            )
        return np.asarray(values - first, dtype=np.int64)

    def _is_sorted(self, way: tuple[Column, ...]) -> bool:
        order = np.lexsort([column.numbers()[self.listed] for column in reversed(way)])
        return bool((order == np.arange(self.listed.shape[1])).all())
