"""The columns of a grid file, which in JSON are the keys: what each name means, and its values."""

import functools
import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, brief

# Names a place for an error: the file, and where in it the nth cell was listed.
Where = Callable[[int], str]

_OTHER_NAMES = {"success": "good", "failure": "bad"}  # as in the game's published solver
_PLACES = {"cell": "square", "position": "square", "pos": "square", "column": "col"}
_NAME = re.compile(
    r"(?:p[_ ]?)?\(?(good|neutral|bad|success|failure|cell|grid)\)?\s*+(?:[(\[]?%[)\]]?)?"
)
_PLACE = re.compile(
    r"(cell|square|position|pos|row|column|col|board)"
    r"[ _.-]?(?:#|no\.?|nr\.?|num|number|id|idx|index)? ?(?:\(\d ?- ?\d+\))?"
)
_SAMPLE = 81  # the cells of the largest grid


def roles_of(names: Sequence[str]) -> list[str]:
    """What each column holds: an outcome, grid, cell, square, row, col, board, or "" if unknown.

    `cell` must number the cells. `square` stands for the other names of a column that may.
    """
    roles = [_role(name) for name in names]
    meant = {name: "" if usual in roles else usual for name, usual in _OTHER_NAMES.items()}
    return [meant.get(role, role) for role in roles]


@functools.lru_cache(1000)
def _role(name: str) -> str:
    name = name.strip().lower()
    if match := _NAME.fullmatch(name):
        return match[1]
    return _PLACES.get(match[1], match[1]) if (match := _PLACE.fullmatch(name)) else ""


def _for_float(values: Sequence[Any]) -> Sequence[Any]:
    """With decimal commas as points and without percent signs, so that `float` can read them."""
    kinds = set(map(type, values))
    if kinds == {float}:
        return values
    if kinds != {str}:
        values = list(map(_as_text, values))
    if "," in (joined := "".join(values)) or "%" in joined:
        return [text.replace(",", ".").rstrip().removesuffix("%") for text in values]
    return values


@dataclass(eq=False)
class Column:
    """The values as numbers, up to the first that is not one. Only the first few stay as text."""

    name: str
    role: str
    sample: list[str] = field(default_factory=list)
    fault: str = ""  # what is wrong with the value at which the numbers stop
    _numbers: "array[float]" = field(default_factory=lambda: array("d"))

    def __len__(self) -> int:
        return len(self._numbers)

    def extend(self, values: Sequence[Any]) -> None:
        before = len(self)
        self.sample += map(_as_text, values[: _SAMPLE - len(self.sample)])
        try:
            self._numbers.extend(map(float, _for_float(values)))
        except ValueError:
            text = _as_text(values[len(self) - before])
            self.fault = f"is not a number ({brief(text)})" if text else "is missing"

    def numbers(self) -> Floats:
        return np.frombuffer(self._numbers)


def _as_text(value: Any) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else brief(value)


def require_odds(columns: Iterable[Column], where: Where) -> None:
    """The columns of good, neutral and bad must hold nothing but numbers."""
    if faulty := [column for column in columns if column.fault and column.role in OUTCOMES]:
        first = min(faulty, key=lambda column: (len(column), OUTCOMES.index(column.role)))
        raise PttError(f"{where(len(first))}: {first.role} {first.fault}")


def odds_in(columns: Sequence[Column]) -> Floats:
    by_role = {column.role: column for column in columns}
    return np.column_stack([by_role[role].numbers() for role in OUTCOMES])
