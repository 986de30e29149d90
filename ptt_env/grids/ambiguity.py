"""Refusing a grid file in which something that the reader does not use may change the meaning."""

import re

import numpy as np

from ptt_env.grids.records import Column, Records, outcomes_in
from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Ints
from ptt_support.errors import PttError, brief

_HOW_TO_PLACE = "number the cells in a column named cell, or in two named row and col"

# Most spreadsheets have a title, and only its words can tell a harmless one from the others.
_ANOTHER_ORDER = re.compile(
    r"column|\bcols?\b|transpos|revers|bottom|to[ -]left|clockwise|(num|key)pad|fortran"
    r"|(cell|square|position|row) ?#?\d",
    re.IGNORECASE,
)


def refuse_other_order_of_odds(records: Records) -> None:
    """Without a header, any comment may be one in other words, as `# win lose draw` is."""
    order = outcomes_in([column.name for column in records.columns])
    for line, comment in records.comments.items():
        words = re.findall(r"\w+", comment)
        if outcomes_in(words) not in ([], order) or (words and not records.has_header):
            raise PttError(
                f"{records.source}: line {line}: {brief(comment.strip())} may give the odds "
                "another order; give the order once, above the first cell, as `# good neutral bad`"
            )


def refuse_other_order_of_cells(records: Records, listed: Ints) -> None:
    """This is for a file that does not number its cells, so that they are taken as listed."""
    fault = f"may give the cells another order; {_HOW_TO_PLACE}, or remove it if they go row by row"
    for line, text in (records.titles | records.comments).items():
        if _ANOTHER_ORDER.search(text):
            raise PttError(f"{records.source}: line {line}: {brief(text.strip())} {fault}")
    for number, column in enumerate(records.columns, 1):
        if column.role not in (*OUTCOMES, "grid") and _may_place_cells(column, listed):
            name = brief(column.name) if column.name else number
            raise PttError(f"{records.source}: column {name} {fault}")


def _may_place_cells(column: Column, listed: Ints) -> bool:
    if any(_ANOTHER_ORDER.search(str(text)) for text in {column.name, *column.values}):
        return True
    values = np.array([str(value).strip() for value in column.values], object)[listed]
    is_constant = (values == values[:, :1]).all()
    return not (column.role == "note" or is_constant or _counts_rows(column, listed))


def _counts_rows(column: Column, listed: Ints) -> bool:
    """Whether the numbers rise in equal steps within each grid, as pandas' index does."""
    if column.numbers is None or not np.isfinite(column.numbers).all():
        return False
    steps = np.diff(column.numbers[listed])
    return bool(steps[0, 0] > 0 and (steps == steps[0, 0]).all())
