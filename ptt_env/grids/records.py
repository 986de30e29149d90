"""What every text format yields: a record for each cell, held column by column."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, brief

MOST_VALUES = 30_000_000  # records times columns
COMMENT_MARK = r"(?i)^\s*#+ *(columns:)?"  # what stands before the names in a header

_ROLES = (*OUTCOMES, "grid", "cell", "square", "row", "col", "board", "note")
_SYNONYMS = {
    "success": "good",  # as in the game's published solver
    "failure": "bad",
    "position": "square",
    "pos": "square",
    "column": "col",
} | dict.fromkeys(("notes", "comment", "sum", "total"), "note")
# A name may be dressed up, as in "P(good)", "Good (%)", "cell_id" or "Square no. (1-9)".
_NAME = re.compile(
    rf"\W*+(?:p[\W_]*+)?({'|'.join([*_ROLES, *_SYNONYMS])})"
    r"(?:[\W_]*+(?:no|nr|num|number|id|idx|index))?\.?(?: ?\(\d ?- ?\d+\))?\W*+"
)


@functools.lru_cache(1000)
def role_of(name: str) -> str:
    """What a column of this name holds, or "" if the name is unknown."""
    match = _NAME.fullmatch(name.lower())
    return _SYNONYMS.get(match[1], match[1]) if match else ""


def outcomes_in(names: Sequence[str]) -> list[str]:
    """Good, neutral and bad in the order of these names, or nothing unless all three are there."""
    outcomes = [role for role in map(role_of, names) if role in OUTCOMES]
    return outcomes if set(outcomes) == set(OUTCOMES) else []


@functools.lru_cache(1000)
def as_number(value: str | float) -> float | None:
    """A number may have a decimal comma or a percent sign."""
    try:
        return float(str(value).replace(",", ".").rstrip().removesuffix("%"))
    except ValueError:
        return None


def check_size(records: int, columns: int, source: str) -> None:
    if records * columns > MOST_VALUES:
        raise PttError(f"{source}: the rows and columns pass the limit of {MOST_VALUES:,} values")


class Column:
    """A column of a table, or a key of JSON objects. A missing value is ""."""

    def __init__(self, name: str, values: Sequence[str | float]) -> None:
        self.name = name
        self.role = role_of(name)
        self.values = values

    @functools.cached_property
    def numbers(self) -> Floats | None:
        """The values as numbers, or None unless all of them are."""
        try:
            return np.fromiter(map(float, self.values), np.float64)  # far faster than `as_number`
        except ValueError:
            numbers = list(map(as_number, self.values))
            return None if None in numbers else np.array(numbers)


@dataclass
class Records:
    """The nth value of every column belongs to the nth cell that the file lists."""

    source: str
    columns: list[Column]
    where: Callable[[int], str]  # names the file, and the place of the nth record in it
    has_header: bool  # if not, the odds are taken to be in the order good, neutral, bad
    comments: dict[int, str]  # by line, and without the header
    titles: dict[int, str] = field(default_factory=dict)
    lines: Sequence[int] | None = None  # in a table, the line of each record
    percent: bool = False  # whether any of the odds has a percent sign

    def column(self, role: str) -> Column | None:
        return next((column for column in self.columns if column.role == role), None)

    def numbers(self, column: Column) -> Floats:
        """The values of a column that must hold nothing but numbers."""
        if column.numbers is not None:
            return column.numbers
        index = list(map(as_number, column.values)).index(None)
        text = str(column.values[index]).strip()
        cause = f"is not a number ({brief(text)})" if text else "is missing"
        raise PttError(f"{self.where(index)}: {column.role} {cause}")
