"""The one warning about a grid file's layout, which lists what the reader did not use."""

import re
import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from ptt_env.grids.columns import Column
from ptt_env.grids.headers import count_numbers
from ptt_env.grids.placing import HOW_TO_PLACE, named
from ptt_env.rules.base import OUTCOMES
from ptt_support.errors import brief

_MOST_LISTED = 6
_ABOUT_ORDER = re.compile(
    r"col\w*[ -]?(major|wise|by|first)|(by|the) col|(col|column|row|cell|square|position) ?#?\d"
    r"|transpos|bottom|to[ -]left|revers|clockwise|(num|key)pad|fortran"
)


def about_order(titles: Iterable[str]) -> list[str]:
    """Most spreadsheets have a title, so it counts as a comment only if it speaks of an order."""
    return [title for title in titles if _ABOUT_ORDER.search(title[:1000].lower())]


def warn_of_ignored(
    columns: Sequence[Column], placed_by: Sequence[Column], comments: Iterable[str], source: str
) -> None:
    unused = [each for each in columns if each.role not in (*OUTCOMES, "grid")]
    ignored = [("column", each.name) for each in unused if _may_matter(each, placed_by)]
    ignored += [("comment", text.strip()) for text in comments if text.strip('#,;|" \t')]
    if not ignored:
        return
    listed = ", ".join(f"the {kind} {brief(text)}" for kind, text in ignored[:_MOST_LISTED])
    more = f" and {len(ignored) - _MOST_LISTED:,} more" if ignored[_MOST_LISTED:] else ""
    odds = ", ".join(each.role for each in columns if each.role in OUTCOMES)
    cells = f"by {named(placed_by)}" if placed_by else f"as listed, row by row ({HOW_TO_PLACE})"
    warnings.warn(
        f"{source}: ignored {listed}{more}; the odds are read as {odds}, and the cells are placed "
        f"{cells}; if that is right, remove what was ignored",
        stacklevel=2,
    )


def _may_matter(column: Column, placed_by: Sequence[Column]) -> bool:
    holds_words = any(column.sample) and not count_numbers(column.sample)
    if column in placed_by or (placed_by and holds_words):
        return False
    counts_rows = not column.fault and (np.diff(column.numbers()) == 1).all()
    return bool(column.name or (any(column.sample) and not counts_rows))
