"""Grids from nested lists, as JSON and Python write them."""

import ast
import functools
import itertools
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ptt_env.games import Game
from ptt_env.grids.check import MOST_FILE_CELLS, cell_counts, check_cell_count, check_grids
from ptt_env.grids.columns import Column, Where, odds_in, require_odds, roles_of
from ptt_env.grids.doubts import about_order, warn_of_ignored
from ptt_env.grids.headers import names_in_comment
from ptt_env.grids.placing import in_cell_order, is_board_of_rows
from ptt_env.grids.pools import GridLabels
from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError, brief

# A parser's objects take many times the memory of their text, so these are checked before it runs.
PYTHON_LIMIT_MB = 1
MOST_JSON_ITEMS = 4 * MOST_FILE_CELLS  # a list and three numbers for each cell
MOST_JSON_LISTS = 6_000_000
MOST_KEYS = 1000

_GAP = r"(?:\s|#.*)*+"  # spaces and comments
_PYTHON = re.compile(
    rf"(?P<above>{_GAP})(?P<name>(?:[\w.]++ *+(?::[^=\n]*+)?= *+)?(?:(?:np\.|numpy\.)?array)?)"
    rf"(?:[(\[]{_GAP})++(?:\{{|(?:[-+.\de]++\s*+,\s*+){{2}})"
)
_BATCH = 4096
_REPEATED = object()
_LABELS = (str, int, float)
_LISTS = (list, tuple)


def is_python(text: str) -> bool:
    """Whether the text opens a list of triples in a way that JSON does not."""
    opening = _PYTHON.match(text[:100_000])
    return bool(opening and set(opening[0]) & set("(=#"))


def read_python(text: str, source: str, cells: int | None, game: Game | None) -> Floats:
    """One literal, perhaps after `name =`. Nothing in the file is run."""
    if len(text) > PYTHON_LIMIT_MB * 2**20:
        raise PttError(
            f"{source}: Python text is limited to {PYTHON_LIMIT_MB} MB; save it as CSV or JSON"
        )
    opening = _PYTHON.match(text)
    assert opening
    try:
        with warnings.catch_warnings(action="ignore"):  # the compiler's remarks on odd syntax
            data = ast.literal_eval(f"({opening['above']}{text[opening.end('name') :]}\n)")
    except SyntaxError as error:
        line = min(error.lineno or 1, text.count("\n") + 1)
        cause = "a number is far too long" if "digits" in error.msg else error.msg
        raise PttError(f"{source}: line {line}: not valid Python ({cause})") from None
    except (ValueError, TypeError, OverflowError, RecursionError, MemoryError) as error:
        found = re.search(r" on line (\d+)", str(error))
        raise PttError(
            f"{source}: {f'line {found[1]}: ' if found else ''}"
            "only plain numbers and lists of them, with commas between, can be read as Python"
        ) from None
    comments = re.findall(r"""'[^'\n]*'|"[^"\n]*"|(#.*)""", text)  # not the # of 'Position #'
    first_triple = text[: opening.end()] + text[opening.end() :].partition("\n")[0]
    for header in re.findall("#.*", first_triple):
        if len(order := roles_of(names_in_comment(header[:1000]))) == len(OUTCOMES):
            others = [comment for comment in comments if comment != header]
            return _read_lists(data, source, cells, game, order, about_order([header]) + others)
    return _read_lists(data, source, cells, game, OUTCOMES, comments)


def read_json(text: str, source: str, cells: int | None, game: Game | None) -> Floats:
    lists = text.count("[") + text.count("{")
    if lists > MOST_JSON_LISTS or lists + text.count(",") + text.count(":") > MOST_JSON_ITEMS:
        raise PttError(
            f"{source}: the JSON passes the limit of {MOST_JSON_LISTS:,} lists and objects, "
            f"or of {MOST_JSON_ITEMS:,} items in all"
        )
    try:
        data = json.loads(text, object_pairs_hook=_marking_repeats, parse_int=float)
    except json.JSONDecodeError as error:
        raise PttError(f"{source}: line {error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise PttError(f"{source}: the JSON is nested too deeply") from None
    return _read_lists(data, source, cells, game, OUTCOMES, [])


def _marking_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = _REPEATED if key in found else value
    return found


def _read_lists(
    data: Any,
    source: str,
    cells: int | None,
    game: Game | None,
    order: Sequence[str],
    comments: Sequence[str],
) -> Floats:
    """`order` is that of the outcomes in a triple."""
    pool, is_pool = _as_pool(data, source, cells, game)
    for number, grid in enumerate(pool if is_pool else (), 1):
        if not isinstance(grid, _LISTS):
            raise PttError(f"{source}: grid {number}: expected a list of cells, not {brief(grid)}")
        check_cell_count(len(grid), cells, f"{source}: grid {number}")
        cells = len(grid)
    flat = list(itertools.chain.from_iterable(pool))
    if len(flat) > MOST_FILE_CELLS:
        raise PttError(f"{source}: {len(flat):,} cells pass the limit of {MOST_FILE_CELLS:,}")

    def where(at: int) -> str:
        grid, cell = divmod(at, len(pool[0]))
        return f"{source}: {f'grid {grid + 1}: ' if is_pool else ''}cell {cell + 1}"

    if is_pool or len(flat) in cell_counts(cells):
        listed = np.arange(len(flat)).reshape(len(pool), -1)
    else:
        listed = _by_grid_key(flat, source, cells, where)
    columns = _columns(flat, order, where)
    placed, placed_by = in_cell_order(listed, columns, game, source, where)
    odds = odds_in(columns)[placed if is_pool or len(placed) > 1 else placed[0]]
    grids = check_grids(odds, source, cells=placed.shape[1])
    warn_of_ignored(columns, placed_by, comments, source)
    return grids


def _as_pool(data: Any, source: str, cells: int | None, game: Game | None) -> tuple[Any, bool]:
    """A list of grids that each list their cells, and whether the file is a pool."""
    if not isinstance(data, _LISTS) or not data:
        raise PttError(f"{source}: expected a list of cells, or a list of such lists")
    if not _holds_cells(data[0]):
        return [data], False
    if _holds_cells(data[0][0]):
        is_board_of_rows(len(data[0]), len(data[0][0]), cells, game, source, insist=True)
        shape = len(data[0]), len(data[0][0])
        return [_joined(rows, shape, f"{source}: grid {n}") for n, rows in enumerate(data, 1)], True
    if is_board_of_rows(len(data), len(data[0]), cells, game, source):
        return [_joined(data, (len(data), len(data[0])), source)], False
    return data, True


def _holds_cells(item: Any) -> bool:
    return isinstance(item, _LISTS) and any(isinstance(each, (*_LISTS, dict)) for each in item)


def _joined(rows: Any, shape: tuple[int, int], where: str) -> list[Any]:
    if not isinstance(rows, _LISTS) or len(rows) != shape[0]:
        raise PttError(f"{where}: expected {shape[0]} rows, not {brief(rows)}")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, _LISTS) or len(row) != shape[1]:
            raise PttError(f"{where}: row {number}: expected {shape[1]} cells, not {brief(row)}")
    return list(itertools.chain.from_iterable(rows))


def _by_grid_key(flat: list[Any], source: str, cells: int | None, where: Where) -> Ints:
    """A list that is not one grid may be a pool's table, saved as an object for each row."""
    if not all(isinstance(cell, dict) and type(cell.get("grid")) in _LABELS for cell in flat):
        check_cell_count(len(flat), cells, source)
    labels = GridLabels(cells, source, where)
    labels.extend([brief(cell["grid"], 1000).strip("'").removesuffix(".0") for cell in flat])
    return labels.listed()


def _columns(flat: list[Any], order: Sequence[str], where: Where) -> list[Column]:
    columns = {role: Column(role, role) for role in order}
    for start in range(0, len(flat), _BATCH):
        batch = flat[start : start + _BATCH]
        records = [_record(cell, order, where, at) for at, cell in enumerate(batch, start)]
        for name in dict.fromkeys(itertools.chain.from_iterable(records)):
            if name not in columns:
                if len(columns) >= MOST_KEYS:
                    raise PttError(
                        f"{where(start)}: the cells pass the limit of {MOST_KEYS:,} keys"
                    )
                columns[name] = Column(name, _role_of_key(name))
                columns[name].extend([None][:start])  # the earlier cells lack it
        for name, column in columns.items():
            if not column.fault:
                column.extend([record.get(name) for record in records])
        require_odds(columns.values(), where)
    return list(columns.values())


def _role_of_key(name: str) -> str:
    return roles_of([*OUTCOMES, name])[-1]


def _record(cell: Any, order: Sequence[str], where: Where, at: int) -> dict[str, Any]:
    if isinstance(cell, _LISTS) and len(cell) == len(order):
        return {order[0]: cell[0], order[1]: cell[1], order[2]: cell[2]}
    if not isinstance(cell, dict):
        raise PttError(f"{where(at)}: expected good, neutral and bad, not {brief(cell)}")
    if len(cell) > MOST_KEYS:
        raise PttError(f"{where(at)}: the cell passes the limit of {MOST_KEYS:,} keys")
    names = _names(tuple(cell))
    record = dict(zip(names, cell.values(), strict=True))
    if len(record) < len(cell) or _REPEATED in cell.values():
        for name, value in zip(names, cell.values(), strict=True):
            if _role_of_key(name) and (value is _REPEATED or names.count(name) > 1):
                raise PttError(f"{where(at)}: {name} is repeated")
    return record


@functools.lru_cache(100)
def _names(keys: Iterable[Any]) -> list[str]:
    """The keys in lower case, and those of the outcomes under their usual names."""
    names = [key.strip().lower() if isinstance(key, str) else brief(key) for key in keys]
    pairs = zip(names, roles_of(names), strict=True)
    return [role if role in OUTCOMES else name for name, role in pairs]
