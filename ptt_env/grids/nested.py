"""Records from nested lists, as JSON and Python write them."""

import ast
import itertools
import json
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ptt_env.games import Game
from ptt_env.grids.check import cells_in_shape
from ptt_env.grids.records import COMMENT_MARK, Column, Records, check_size, outcomes_in, role_of
from ptt_env.rules.base import OUTCOMES
from ptt_support.errors import PttError, brief

# A parser's objects take many times the memory of their text, so these are checked before it runs.
PYTHON_LIMIT_MB = 1
MOST_JSON_LISTS = 6_000_000

_GAP = r"(?:\s|#.*)*+"  # spaces and comments
_OPENING = re.compile(
    rf"(?P<above>{_GAP})"
    r"(?P<name>(?:[\w.]++ *+(?::[^=\n]*+)?= *+)?(?:(?:np\.|numpy\.)?array)?)"  # odds = np.array
    rf"[(\[]{_GAP}"
    rf"(?:(?:[(\[]{_GAP})++|\{{|(?:[-+.\de]++\s*+,\s*+){{2}})"  # up to the first cell
)
_STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|(#.*)""")
_LISTS = (list, tuple)
_REPEATED = object()


def is_nested(text: str) -> bool:
    """Whether the text opens with brackets around a cell, perhaps after comments and `name =`."""
    return bool(_OPENING.match(text))


def read_nested(text: str, source: str, cells: int | None, game: Game | None) -> Records:
    """The text is JSON if it can be, and otherwise Python."""
    if text.count("[") + text.count("{") > MOST_JSON_LISTS:
        raise PttError(f"{source}: it passes the limit of {MOST_JSON_LISTS:,} lists and objects")
    order: list[str] = []
    comments: dict[int, str] = {}
    try:
        data = json.loads(text, object_pairs_hook=_marking_repeats, parse_int=float)
    except RecursionError:
        raise PttError(f"{source}: the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        opening = _OPENING.match(text)
        if not opening or source.lower().endswith(".json"):
            raise PttError(f"{source}: line {error.lineno}: not valid JSON ({error.msg})") from None
        data = _python_literal(opening, source)
        order, comments = _python_comments(opening)
    items, shape = _flatten(data, source)
    size = cells_in_shape(shape, cells, game, source)
    is_pool = size < len(items)

    def where(index: int) -> str:
        grid, cell = divmod(index, size)
        place = f"grid {grid + 1}, cell {cell + 1}" if is_pool else f"cell {cell + 1}"
        return f"{source}: {place}"

    columns = _columns(items, order or OUTCOMES, source, where)
    if is_pool:  # the nesting outranks a key named grid
        columns = [column for column in columns if column.role != "grid"]
        columns.append(Column("grid", [index // size + 1 for index in range(len(items))]))
    has_header = bool(order) or all(isinstance(item, dict) for item in items)
    return Records(source, columns, where, has_header, comments)


def _marking_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = _REPEATED if key in found else value
    return found


def _python_literal(opening: re.Match[str], source: str) -> Any:
    """Nothing in the file is run."""
    text = opening.string
    if len(text) > PYTHON_LIMIT_MB * 2**20:
        raise PttError(f"{source}: not valid JSON, and Python is limited to {PYTHON_LIMIT_MB} MB")
    literal = opening["above"] + text[opening.end("name") :]
    try:
        with warnings.catch_warnings(action="ignore"):  # the compiler's remarks on odd syntax
            return ast.literal_eval(f"({literal}\n)")
    except SyntaxError as error:
        line = min(error.lineno or 1, text.count("\n") + 1)
        cause = "a number is far too long" if "digits" in error.msg else error.msg
        raise PttError(f"{source}: line {line}: not valid JSON or Python ({cause})") from None
    except (ValueError, TypeError, OverflowError, RecursionError, MemoryError) as error:
        found = re.search(r" on (line \d+)", str(error))
        where = f"{source}: {found[1]}" if found else source
        raise PttError(
            f"{where}: only plain numbers and lists of them, with commas between, "
            "can be read as Python"
        ) from None


def _python_comments(opening: re.Match[str]) -> tuple[list[str], dict[int, str]]:
    """The order of the odds, if a comment above the first cell gives it, and the other comments."""
    order: list[str] = []
    comments = {}
    first_cell_line = opening[0].count("\n") + 1
    for number, line in enumerate(opening.string.split("\n"), 1):
        comment = "".join(_STRING_OR_COMMENT.findall(line))
        words = re.findall(r"\w+", re.sub(COMMENT_MARK, "", comment))
        if not order and number <= first_cell_line and len(words) == 3 and outcomes_in(words):
            order = outcomes_in(words)
        elif comment:
            comments[number] = comment
    return order, comments


def _flatten(data: Any, source: str) -> tuple[Sequence[Any], list[int]]:
    """All the cells in one list, and the lengths of the lists around them, outermost first."""
    if not isinstance(data, _LISTS) or not data:
        raise PttError(f"{source}: expected a list of cells, or a list of such lists")
    shape = [len(data)]
    while isinstance(data[0], _LISTS) and any(isinstance(x, (*_LISTS, dict)) for x in data[0]):
        size = len(data[0])
        for number, item in enumerate(data, 1):
            if not isinstance(item, _LISTS) or len(item) != size:
                raise PttError(
                    f"{source}: grid or row {number}: "
                    f"expected a list of {size} like the first, not {brief(item)}"
                )
        shape.append(size)
        data = list(itertools.chain.from_iterable(data))
    return data, shape


def _columns(
    cells: Sequence[Any], order: Sequence[str], source: str, where: Callable[[int], str]
) -> list[Column]:
    """A column for each outcome, and for every other key that any cell has."""
    columns: dict[str, list[Any]] = {name: [None] * len(cells) for name in order}
    first, second, third = columns.values()
    for index, cell in enumerate(cells):
        if isinstance(cell, _LISTS) and len(cell) == 3:
            first[index], second[index], third[index] = cell
            continue
        if not isinstance(cell, dict):
            raise PttError(f"{where(index)}: expected good, neutral and bad, not {brief(cell)}")
        for key, value in cell.items():
            name = key if isinstance(key, str) else brief(key)
            if role_of(name) in (*OUTCOMES, "grid"):
                name = role_of(name)
            if name not in columns:
                check_size(len(cells), len(columns) + 1, source)
                columns[name] = [None] * len(cells)
            if value is _REPEATED or columns[name][index] is not None:
                raise PttError(f"{where(index)}: {name} is repeated")
            columns[name][index] = value
    return [Column(name, list(map(_as_value, values))) for name, values in columns.items()]


def _as_value(value: Any) -> str | float:
    """Anything but a float becomes text, so that `true` is not taken for the number 1."""
    if isinstance(value, (float, str)):
        return value
    return "" if value is None else brief(value)
