"""Warnings about what a grid file holds besides its odds, where that could change their meaning."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from ptt_env.grids.columns import OTHER_NAMES, Column
from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Ints
from ptt_support.errors import brief

HOW_TO_PLACE = "to place the cells, number them in a column named cell, or in two named row and col"
_OUTCOME_WORD = re.compile("(?<![a-z])(good|neutral|bad|success|failure)(?![a-z])", re.IGNORECASE)
_COMMENTS_EXAMINED = 1000  # a pool may have one for each grid, all alike
_COMMENT_LENGTH = 1000

_NOT_A_PLACE = re.compile(r"(?:p[_ ]?)?\(?(success|failure)\b.*|weights?")
_PLACE_NAME = re.compile(r"[xyijrc]|(action|move|field|tile|spot|place|loc|location|coord\w*)s?")
_PLACE_VALUE = re.compile(
    r"[a-i][0-9]?|[(\[]?\d[ ,;:/-]+\d[)\]]?|r\d ?c\d|[ns][ew]?|w|[tmb][lmcr]"
    r"|((top|upper|middle|mid|centre|center|bottom|lower|left|right)[ _-]?){1,2}"
)
_LAYOUT = re.compile(
    r"col(umn)?s?[ _-]?(major|wise|by|first)|by col|down the col|^\W*col(umn)? ?\d|transpos"
    r"|bottom[ -](up|to|(\w+ )?first)|(from|at) the bottom|right[ -]to[ -]left|revers|clockwise"
    r"|(num|key)pad|fortran"
)
_NUMBERED = re.compile(r"\W*(?:(?:cell|square|position|row) ?#?(\d{1,2})\b|(\d{1,2})\W*$)")
_PROSE = {"a", "an", "the", "my", "our", "of", "for", "from", "by", "is", "grid", "grids", "odds"}


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def doubt_columns(columns: Sequence[Column], listed: Ints, source: str, *, placed: bool) -> None:
    """`listed` holds each grid's indices into the columns; `placed` says that some gave places."""
    ignored = [column for column in columns if column.role not in (*OUTCOMES, "grid")]
    if rivals := [column for column in ignored if _NOT_A_PLACE.fullmatch(column.name.lower())]:
        warn(
            f"{source}: {_named(rivals)} ignored, and only good, neutral and bad give the odds; "
            "if that is right, rename or remove what is ignored"
        )
    if not placed and (places := [column for column in ignored if _may_place(column, listed)]):
        warn(
            f"{source}: {_named(places)} ignored, so the cells are read in the order listed, "
            f"row by row from the top left; {HOW_TO_PLACE}"
        )


def _named(columns: Sequence[Column]) -> str:
    names = [brief(column.name) if column.name else "an unnamed column" for column in columns[:4]]
    return " and ".join(names) + (" are" if names[1:] else " is")


def _may_place(column: Column, listed: Ints) -> bool:
    is_named_so = bool(column.role or _PLACE_NAME.fullmatch(column.name.lower()))
    if column.fault:
        texts = {text.lower() for text in column.sample}
        if texts == {""}:  # it may be filled in further down
            return is_named_so and listed.size > len(column.sample)
        return len(texts) > 1 and (is_named_so or all(map(_PLACE_VALUE.fullmatch, texts)))
    values = np.nan_to_num(column.numbers()[listed]).clip(-1e15, 1e15)
    steps = np.diff(values)
    if column.role in ("row", "board"):
        return bool((steps < 0).any())
    # A constant says nothing, and a count that follows the rows agrees with them.
    values = values[(steps != 0).any(axis=1) & (steps != 1).any(axis=1)]
    if is_named_so or not len(values):
        return bool(len(values))
    # Under any name, a numbering or a coordinate takes each of a run of numbers equally often.
    cells, values = values.shape[1], np.sort(values)
    span = values[:, -1:] - values[:, :1] + 1
    return bool((values - values[:, :1] == np.arange(cells) * span // cells).all(axis=1).any())


def doubt_layout(comments: Sequence[str], source: str) -> None:
    """For a file whose cells are read in the order listed."""
    last = 0
    for comment in _examined(comments):
        numbered = _NUMBERED.match(comment.lower())
        number = int(numbered[1] or numbered[2]) if numbered else None
        # A count may start again at 0 or 1, for the next grid or board, once it has gone up.
        is_out_of_turn = number is not None and number != last + 1 and (number > 1 or last == 1)
        if is_out_of_turn or _LAYOUT.search(comment.lower()):
            warn(
                f"{source}: the comment {brief(comment)} is ignored, so the cells are read in the "
                f"order listed, row by row from the top left; {HOW_TO_PLACE}"
            )
            return
        last = last if number is None else number


def doubt_outcomes(comments: Sequence[str], order: Sequence[str], source: str, named: bool) -> None:
    """The odds are read in this `order`, which a header gave if `named`."""
    for comment in _examined(comments):
        words = [word.lower() for word in _OUTCOME_WORD.findall(comment)]
        said = list(dict.fromkeys(OTHER_NAMES.get(word, word) for word in words))
        agrees = said == [outcome for outcome in order if outcome in said]
        if (named and agrees) or said == list(order):
            continue
        is_about_order = said and re.search(r"\b(first|last|second|third|order|col)", comment)
        if not agrees or is_about_order or _may_be_header(comment):
            warn(
                f"{source}: the comment {brief(comment)} is ignored, so the odds are read as "
                f"{', '.join(order)}; to settle it, name the three in their order, as in "
                f"'# {' '.join(OUTCOMES)}', in place of that comment"
            )
            return


def _may_be_header(comment: str) -> bool:
    """Three names that we do not know, such as `win lose draw`."""
    text = comment.lower().rpartition(":")[2].strip("#()[]. \t")
    names = re.split(r"[,;|/\t]" if re.search(r"[,;|/\t]", text) else " +", text)
    is_prose = _PROSE & set(text.split()) or any(name.strip().isdigit() for name in names)
    return len(names) == 3 and all(names) and not is_prose


def _examined(comments: Sequence[str]) -> list[str]:
    return [comment[:_COMMENT_LENGTH].strip() for comment in comments[:_COMMENTS_EXAMINED]]
