"""The one gate that odds from any source pass before they reach compiled code."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ptt_env.games import Game, game_names, get_game
from ptt_env.games.drawing import Drawing
from ptt_env.rules.base import NEUTRAL, OUTCOMES
from ptt_support.arrays import Bools, Floats, Ints
from ptt_support.errors import PttError, brief

SUM_TOLERANCE = 0.011  # admits 33, 33, 33
QUIET_TOLERANCE = 1e-6  # admits float32
MOST_NEUTRAL = 0.99  # with this limit every game ends, so no step limit is needed
MOST_FILE_CELLS = 5_000_000  # 555,555 grids of 3×3


def check_grids(
    odds: Any,
    source: str = "grid",
    *,
    cells: int | None = None,
    percent: bool = False,
    lines: Ints | None = None,
) -> Floats:
    """A grid (cells, 3) or pool (k, cells, 3), as a new float64 array whose triples sum to 1.

    `percent` says that the unit is known to be percent; otherwise the sums decide. `lines` has
    the line of a file on which each cell stood.
    """
    grids = _as_array(odds, source, cells)
    triples = grids.reshape(-1, 3)

    def place(row: int) -> str:
        grid, cell = divmod(row, grids.shape[-2])
        where = f"cell {cell + 1}"
        if grids.ndim == 3:
            where = f"grid {grid + 1}, {where}"
        if lines is not None:
            where = f"line {lines.flat[row]}, {where}"
        return f"{source}: {where}"

    def refuse(faults: Bools, cause: str) -> None:
        if faults.any():
            row, column = np.argwhere(faults)[0]
            raise PttError(f"{place(row)}: {OUTCOMES[column]} {cause} ({triples[row, column]:g})")

    refuse(~np.isfinite(triples), "is not a finite number")
    refuse(triples < 0, "is negative")
    refuse(triples > 1000, "is far too large")
    sums = triples.sum(axis=1)
    unit = 100 if percent or np.median(sums) > 10 else 1
    errors = np.abs(sums / unit - 1)
    if errors.max() > SUM_TOLERANCE + 1e-12:
        row = int(np.argmax(errors > SUM_TOLERANCE + 1e-12))
        mixed = abs(sums[row] * unit / 100 - 1) <= SUM_TOLERANCE
        hint = "; use either fractions or percents throughout" if mixed else ""
        raise PttError(f"{place(row)}: the odds sum to {sums[row]:.6g}, not {unit}{hint}")
    # Sums that are off by rounding alone are left be, so that checking twice changes nothing.
    triples /= np.where(errors < 1e-14, unit, sums)[:, None]
    too_neutral = (triples > MOST_NEUTRAL + QUIET_TOLERANCE) & (np.arange(3) == NEUTRAL)
    refuse(too_neutral, f"is above {MOST_NEUTRAL}, so a game might never end")
    if errors.max() > QUIET_TOLERANCE:
        row = int(np.argmax(errors))
        message = f"{place(row)}: the odds sum to {sums[row]:.6g}; scaled to sum to {unit}"
        warnings.warn(message, stacklevel=2)
    return grids


def cell_counts(cells: int | None) -> list[int]:
    """The sizes that a grid may have. Without `cells`, that of any registered game will do."""
    return [cells] if cells else sorted({get_game(name).cells for name in game_names()})


def check_cell_count(found: int, cells: int | None, where: str, cure: str = "") -> None:
    sizes = cell_counts(cells)
    if found not in sizes:
        needed = " or ".join(map(str, sizes))
        raise PttError(f"{where}: {found} cells, but a grid needs {needed}{cure}")


def cells_in_shape(shape: Sequence[int], cells: int | None, game: Game | None, source: str) -> int:
    """How many cells each grid has, in a file whose cells are nested in lists of these lengths."""
    if math.prod(shape) > MOST_FILE_CELLS:
        raise PttError(f"{source}: it passes the limit of {MOST_FILE_CELLS:,} cells")
    if len(shape) == 1 or (len(shape) == 2 and shape[1] in cell_counts(cells)):
        return shape[-1]
    if len(shape) > 3:
        raise PttError(f"{source}: the lists are nested too deeply for a pool of boards")
    rows, columns = shape[-2:]
    games = [game] if game else [get_game(name) for name in game_names()]
    drawings = [each.drawing for each in games if cells in (None, each.cells)]
    if Drawing(rows, columns) in drawings or (not drawings and rows * columns == cells):
        return rows * columns
    if any(each.nested and rows == columns == each.squares for each in drawings):
        raise PttError(
            f"{source}: {rows} lists of {columns} cells may be Ultimate's boards or its rows; "
            f"give one list of {rows * columns} cells, board by board"
        )
    board = game or "the game"
    raise PttError(f"{source}: {rows} lists of {columns} cells are not grids or rows of {board}")


def _as_array(odds: Any, source: str, cells: int | None) -> Floats:
    try:
        array = np.asarray(odds)
    except ValueError:
        raise PttError(f"{source}: rows differ in length; each cell needs three odds") from None
    if array.dtype.kind not in "iuf":
        raise PttError(f"{source}: odds must be numbers, not {brief(odds)}")
    if array.ndim not in (2, 3) or array.shape[-1] != 3 or not array.size:
        raise PttError(
            f"{source}: shape {array.shape} is neither a grid (cells, 3) nor a pool (k, cells, 3)"
        )
    check_cell_count(array.shape[-2], cells, source)
    return np.array(array, dtype=np.float64, order="C")
