"""The grid reader behind every `--grid` flag and `grid=` argument."""

import contextlib
import io
import os
from pathlib import Path

import numpy as np

from ptt_env.games import Game
from ptt_env.grids.check import MOST_FILE_CELLS, check_grids
from ptt_env.grids.nested import is_python, read_json, read_python
from ptt_env.grids.placing import is_board_of_rows
from ptt_env.grids.tables import read_table
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, describe
from ptt_support.textfiles import decode, plain_characters, read_bytes, without_fences

LIMIT_MB = 64


def read_grids(path: str | os.PathLike[str], *, cells: int | None = None) -> Floats:
    """The grids in a table, JSON, Python or `.npy` file, as a pool of shape (k, cells, 3).

    The content decides the format, not the name. `cells` insists on that many a grid.
    """
    return read_file(Path(path), cells, None)


def read_file(file: Path, cells: int | None, game: Game | None) -> Floats:
    """With a game, any rows and columns in the file must also be those of its board."""
    with contextlib.suppress(MemoryError):  # left behind, so that what was read so far is freed
        return _read_any_format(file, cells, game)
    raise PttError(f"{file}: there is not enough memory to read it; a pool is smallest as .npy")


def _read_any_format(file: Path, cells: int | None, game: Game | None) -> Floats:
    data = read_bytes(file, LIMIT_MB)
    if data.startswith(b"\x93NUMPY"):
        grids = _read_npy(data, str(file), cells, game)
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise PttError(f"{file}: this is a workbook or an archive; save it as CSV, JSON or .npy")
    else:
        text = without_fences(plain_characters(decode(data, file)))
        is_json = file.suffix.lower() == ".json" or "".join(text[:999].split())[:2] in ("[[", "[{")
        reader = read_python if is_python(text) else read_json if is_json else read_table
        grids = reader(text, str(file), cells, game)
    return grids.reshape(-1, *grids.shape[-2:])


def _read_npy(data: bytes, source: str, cells: int | None, game: Game | None) -> Floats:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # NumPy's header parser raises many kinds
        raise PttError(f"{source}: not a readable array ({describe(error)})") from None
    if array.size > 3 * MOST_FILE_CELLS:
        raise PttError(
            f"{source}: shape {array.shape} passes the limit of {MOST_FILE_CELLS:,} cells"
        )
    if array.ndim in (3, 4) and array.size and array.shape[-1] == 3:
        *pool, rows, columns, _ = array.shape
        if is_board_of_rows(rows, columns, cells, game, source, insist=bool(pool)):
            array = array.reshape(*pool, rows * columns, 3)
    return check_grids(array, source, cells=cells)
