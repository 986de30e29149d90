"""The grid reader behind every `--grid` flag and `grid=` argument."""

import contextlib
import io
import os
import re
from pathlib import Path

import numpy as np

from ptt_env.games import Game
from ptt_env.grids.check import cells_in_shape, check_grids
from ptt_env.grids.nested import is_nested, read_nested
from ptt_env.grids.placing import place_cells
from ptt_env.grids.tables import read_table
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, describe
from ptt_support.textfiles import decode, read_bytes

LIMIT_MB = 64

_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # left over from pasting out of Markdown


def read_grids(path: str | os.PathLike[str], *, cells: int | None = None) -> Floats:
    """The grids in a table, JSON, Python or `.npy` file, as a pool of shape (k, cells, 3).

    `cells` insists on that many cells in a grid.
    """
    return read_file(Path(path), cells, None)


def read_file(file: Path, cells: int | None, game: Game | None) -> Floats:
    """With a game, any rows and columns in the file must also be those of its board."""
    with contextlib.suppress(MemoryError):  # left behind, so that what was read so far is freed
        return _read_any_format(file, cells, game)
    raise PttError(f"{file}: there is not enough memory to read it; a pool is smallest as .npy")


def _read_any_format(file: Path, cells: int | None, game: Game | None) -> Floats:
    source = str(file)
    data = read_bytes(file, LIMIT_MB)
    if data.startswith(b"\x93NUMPY"):
        return _read_npy(data, source, cells, game)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise PttError(f"{file}: this is a workbook or an archive; save it as CSV, JSON or .npy")
    text = decode(data, file)
    if "```" in text:
        text = _FENCE.sub("", text)
    if file.suffix.lower() == ".json" or is_nested(text):
        records = read_nested(text, source, cells, game)
    else:
        records = read_table(text, source)
    return place_cells(records, cells, game)


def _read_npy(data: bytes, source: str, cells: int | None, game: Game | None) -> Floats:
    """An array has no names and no comments, so its cells are in order already."""
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # NumPy's header parser raises many kinds
        raise PttError(f"{source}: not a readable array ({describe(error)})") from None
    if array.ndim > 1 and array.size and array.shape[-1] == 3:
        size = cells_in_shape(array.shape[:-1], cells, game, source)
        array = array.reshape(-1, size, 3)
    return check_grids(array, source, cells=cells)
