"""From a file's records to a pool: which grid each record belongs to, and which cell it is."""

import math

import numpy as np

from ptt_env.games import Game, game_names, get_game
from ptt_env.grids import ambiguity
from ptt_env.grids.check import cell_counts, check_cell_count, check_grids
from ptt_env.grids.records import Column, Records
from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError, brief

# The columns that together say which cell a record is, such as `cell`, or `row` and `col`.
Numbering = list[Column]


def place_cells(records: Records, cells: int | None, game: Game | None) -> Floats:
    """The checked pool, of shape (grids, cells, 3)."""
    roles = [column.role for column in records.columns]
    for role in (*OUTCOMES, "grid"):
        if roles.count(role) > 1:
            raise PttError(f"{records.source}: two columns are named {role}, or mean it")
    odds = np.column_stack([records.numbers(records.columns[roles.index(o)]) for o in OUTCOMES])
    ambiguity.refuse_other_order_of_odds(records)

    # `listed` and `order` have a row for each grid, which holds the indices of its records.
    listed = _group_by_grid(records, cells)
    cells = listed.shape[1]
    numberings = _numberings(records, cells)
    if not numberings:
        ambiguity.refuse_other_order_of_cells(records, listed)
    order = _sort_by_cell(records, listed, numberings[0], game) if numberings else listed
    for other in numberings[1:]:
        if (_sort_by_cell(records, listed, other, game) != order).any():
            raise PttError(
                f"{records.source}: the cells are placed in one way by {_named(numberings[0])} "
                f"and in another by {_named(other)}; keep only the columns that are right"
            )

    lines = None if records.lines is None else np.asarray(records.lines)[order]
    grids = odds[order] if len(order) > 1 else odds[order[0]]
    grids = check_grids(grids, records.source, cells=cells, percent=records.percent, lines=lines)
    return grids.reshape(-1, cells, 3)


def _group_by_grid(records: Records, cells: int | None) -> Ints:
    """Grids come in the order in which their labels first appear."""
    column = records.column("grid")
    if column is None:
        count = len(records.columns[0].values)
        is_several = any(count % size == 0 for size in cell_counts(cells))
        cure = "; to make a pool, label the grids in a column named grid" if is_several else ""
        check_cell_count(count, cells, records.source, cure)
        return np.arange(count).reshape(1, count)
    labels: dict[str, int] = {}
    numbers = {}
    for value in dict.fromkeys(column.values):
        label = value.strip() if isinstance(value, str) else str(value).removesuffix(".0")
        numbers[value] = labels.setdefault(label, len(labels))
    grid_of = np.fromiter(map(numbers.__getitem__, column.values), np.int64)
    if "" in labels:
        index = int(np.argmax(grid_of == labels[""]))
        raise PttError(f"{records.where(index)}: the grid column is empty")
    names = list(labels)
    counts = np.bincount(grid_of)
    check_cell_count(counts[0], cells, f"{records.source}: grid {brief(names[0])}")
    other = int(np.argmax(counts != counts[0]))
    check_cell_count(counts[other], counts[0], f"{records.source}: grid {brief(names[other])}")
    return np.argsort(grid_of, kind="stable").reshape(len(names), -1)


def _numberings(records: Records, cells: int) -> list[Numbering]:
    """A column named cell must number the cells. The others may hold something else instead."""

    def numbered(role: str) -> list[Column]:
        columns = (column for column in records.columns if column.role == role)
        return [c for c in columns if c.numbers is not None and c.numbers.max() <= cells]

    numberings = [[column] for column in records.columns if column.role == "cell"]
    numberings += [[column] for column in numbered("square")]
    numberings += map(list, zip(numbered("row"), numbered("col"), strict=False))
    return numberings


def _named(numbering: Numbering) -> str:
    return " and ".join(brief(column.name) for column in numbering)


def _sort_by_cell(records: Records, listed: Ints, numbering: Numbering, game: Game | None) -> Ints:
    actions = _actions(records, listed, numbering, game)
    by_action = actions.argsort(axis=1, kind="stable")
    order = np.take_along_axis(listed, by_action, axis=1)
    is_repeat = np.diff(np.take_along_axis(actions, by_action, axis=1)) == 0
    if is_repeat.any():
        index = int(order[:, 1:][is_repeat].min())
        place = ", ".join(f"{each.name} {records.numbers(each)[index]:g}" for each in numbering)
        raise PttError(f"{records.where(index)}: {place} is listed twice")
    return order


def _actions(records: Records, listed: Ints, numbering: Numbering, game: Game | None) -> Ints:
    """The action that each record of `listed` stands for."""

    def index(columns: Numbering, *sizes: int) -> Ints:
        """The columns as the digits of one number. A single column counts through all the sizes."""
        if len(columns) == 1:
            return _from_zero(records, listed, columns[0], math.prod(sizes))
        return index(columns[:1], sizes[0]) * sizes[1] + index(columns[1:], sizes[1])

    cells = listed.shape[1]
    counts = [len(np.unique(records.numbers(column)[listed[0]])) for column in numbering]
    if game is None:  # only Ultimate's shape follows from its number of cells
        games = map(get_game, game_names())
        game = next((each for each in games if each.cells == cells and each.drawing.nested), None)
    if game is None:
        rows = counts[0] if cells % counts[0] == 0 else math.isqrt(cells)
        return index(numbering, rows, cells // rows)
    rows = game.drawing.rows
    columns = game.drawing.columns
    squares = game.drawing.squares
    if not game.drawing.nested:
        if len(counts) == 2 and math.prod(counts) == cells and counts != [rows, columns]:
            raise PttError(
                f"{records.source}: {_named(numbering)} give {counts[0]} rows of {counts[1]} "
                f"cells, but the board has {rows} rows of {columns}"
            )
        return index(numbering, rows, columns)
    board = records.column("board")
    if board and math.prod(counts) <= squares:
        return index([board], squares) * squares + index(numbering, rows, columns)
    if len(numbering) == 1:
        return index(numbering, cells)
    # Rows and columns run across the whole picture, but actions go board by board.
    picture = np.arange(cells).reshape(rows, columns, rows, columns).transpose(0, 2, 1, 3)
    return picture.ravel()[index(numbering, rows**2, columns**2)]


def _from_zero(records: Records, listed: Ints, column: Column, size: int) -> Ints:
    """A grid counts from 0 if it has a 0 in this column, and otherwise from 1."""
    values = records.numbers(column)[listed]
    first = np.where((values == 0).any(axis=1, keepdims=True), 0, 1)
    is_wrong = ~np.isin(values - first, np.arange(size))
    if is_wrong.any():
        grid, cell = np.argwhere(is_wrong)[0]
        low = first[grid, 0]
        raise PttError(
            f"{records.where(listed[grid, cell])}: {column.name} is {values[grid, cell]:g}, "
            f"not a whole number from {low} to {low + size - 1}; "
            "the numbering skips a place, or is for another board"
        )
    return np.asarray(values - first, dtype=np.int64)
