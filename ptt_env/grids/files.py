"""The grid reader behind every `--grid` flag and `grid=` argument."""

import io
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.grids.check import check_cell_count, check_grids
from ptt_env.grids.tables import read_number, read_table
from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, brief, describe
from ptt_support.textfiles import decode, plain_characters, read_bytes, without_fences

LIMIT_MB = 64


def read_grids(path: str | os.PathLike[str], *, cells: int | None = None) -> Floats:
    """The grids in a table, JSON or `.npy` file, as a pool of shape (k, cells, 3).

    The content decides the format, not the name. `cells` insists on that many a grid.
    """
    file = Path(path)
    data = read_bytes(file, LIMIT_MB)
    if data.startswith(b"\x93NUMPY"):
        grids = _read_npy(data, str(file), cells)
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise PttError(f"{file}: this is a workbook or an archive; save it as CSV, JSON or .npy")
    else:
        text = without_fences(plain_characters(decode(data, file)))
        is_json = file.suffix.lower() == ".json" or "".join(text[:999].split())[:2] in ("[[", "[{")
        grids = (_read_json if is_json else read_table)(text, str(file), cells)
    return grids.reshape(-1, *grids.shape[-2:])


def _read_npy(data: bytes, source: str, cells: int | None) -> Floats:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # NumPy's header parser raises many kinds
        raise PttError(f"{source}: not a readable array ({describe(error)})") from None
    return check_grids(array, source, cells=cells)


class _Object(tuple[tuple[str, Any], ...]):
    """A JSON object as its pairs, so that a repeated key is seen."""


def _read_json(text: str, source: str, cells: int | None) -> Floats:
    try:
        data = json.loads(text, object_pairs_hook=_Object, parse_int=float)
    except json.JSONDecodeError as error:
        raise PttError(f"{source}: line {error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise PttError(f"{source}: the JSON is nested too deeply") from None
    if not isinstance(data, list) or not data:
        raise PttError(f"{source}: expected a list of cells, or a list of such lists")
    first = data[0]
    is_pool = isinstance(first, list) and any(isinstance(cell, list | _Object) for cell in first)
    pool = []
    for number, grid in enumerate(data if is_pool else [data], 1):
        where = f"{source}: grid {number}" if is_pool else source
        if not isinstance(grid, list):
            raise PttError(f"{where}: expected a list of cells, not {brief(grid)}")
        check_cell_count(len(grid), cells, where)
        cells = len(grid)
        pool.append(
            [_read_triple(triple, f"{where}: cell {n}") for n, triple in enumerate(grid, 1)]
        )
    return check_grids(pool if is_pool else pool[0], source)


def _read_triple(triple: Any, where: str) -> list[float]:
    if isinstance(triple, _Object):
        keys = [key.strip().lower() for key, _ in triple]
        for name in OUTCOMES:
            if keys.count(name) != 1:
                raise PttError(f"{where}: {name} is {'repeated' if name in keys else 'missing'}")
        if "cell" in keys:
            raise PttError(f"{where}: JSON lists the cells in order; remove the key 'cell'")
        triple = [triple[keys.index(name)][1] for name in OUTCOMES]
    if not isinstance(triple, list) or len(triple) != 3:
        raise PttError(f"{where}: expected good, neutral and bad, not {brief(triple)}")
    return [
        value if isinstance(value, float) else read_number(_as_text(value), f"{where}: {name}")
        for name, value in zip(OUTCOMES, triple, strict=True)
    ]


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else brief(value)
