"""Finding a table's header, its delimiter and its first row."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ptt_env.grids.columns import roles_of
from ptt_env.rules.base import OUTCOMES
from ptt_support.errors import PttError, brief

_DELIMITERS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(
    r"\s*+[+-]?(([0-9]++([.,][0-9]*+)?|[.,][0-9]++)(e[+-]?[0-9]++)?|nan|inf|infinity)\s*+%?\s*+",
    re.IGNORECASE,
)
_NUMBER_SIGN = re.compile(r"\b(cell|square|position) #", re.IGNORECASE)


class Header(NamedTuple):
    line: int  # counting from 1; for a table without a header, the line before its first row
    delimiter: str
    names: list[str]
    kind: str  # "plain", "comment" or "none"


def find_header(lines: list[str], source: str) -> Header:
    """A title or a comment may name the outcomes too, so the first row of numbers decides."""
    found: list[Header] = []
    first_row = ""
    for number, line in enumerate(lines, 1):
        may_be_row = found and not line.startswith("# ")
        if may_be_row and any(count_numbers(_split(line, d)) >= 3 for d in _DELIMITERS):
            first_row = line
            break
        here = list(_headers_in(line, number))
        if here and here[0].kind == "plain":
            found.clear()  # what stands above a header is its title
        found += here
    if not any(header.kind == "plain" for header in found):
        number, row = next((pair for pair in enumerate(lines, 1) if not _is_note(pair[1])), (0, ""))
        if not found or _has_no_header_among(found, number, row):
            return _implied_header(number, row, source)
    header = max(found, key=lambda each: (*_fit(each, first_row), each.kind == "plain", each.line))
    roles = roles_of(header.names)
    for role in (*OUTCOMES, "cell", "grid"):
        if roles.count(role) > 1:
            raise PttError(f"{source}: line {header.line}: two columns are named {role}")
    return header


def names_in_comment(comment: str) -> list[str]:
    """The columns that a comment such as `# order: (good, bad, neutral)` names, if it does."""
    text = comment.strip().lstrip("#").strip()
    for names in (text, re.split("[:=]", text)[-1].strip(" .")):
        bare = names[1:-1] if names.startswith(("(", "[")) and names.endswith((")", "]")) else names
        if found := _names_in(bare) or _names_in(bare.replace("/", ",")):
            return found[1]
    return []


def _names_in(line: str) -> tuple[str, list[str]] | None:
    for delimiter in _DELIMITERS:
        names = _split(_NUMBER_SIGN.sub(r"\1#", line) if delimiter == " " else line, delimiter)
        if set(OUTCOMES) <= set(roles_of(names)):
            return delimiter, names
    return None


def _headers_in(line: str, number: int) -> Iterator[Header]:
    if "neutral" not in line.lower():
        return
    is_comment = line.lstrip().startswith("#")
    if found := _names_in(line.removeprefix("# ")):
        yield Header(number, *found, "comment" if line.startswith("# ") else "plain")
    if is_comment and (found := _names_in(line)):  # "#" may be the name of the first column
        yield Header(number, *found, "comment")
    if is_comment and (
        names := names_in_comment(line.rpartition(":")[2]) or names_in_comment(line)
    ):
        # A comment need not be delimited as the rows are.
        yield from (Header(number, delimiter, names, "comment") for delimiter in _DELIMITERS)


def _fit(header: Header, row: str) -> tuple[bool, bool]:
    """Whether the row has numbers under the outcomes, and whether it has a value for each name."""
    fields = _split(row, header.delimiter)
    pairs = zip(roles_of(header.names), fields, strict=False)
    has_odds = count_numbers(field for role, field in pairs if role in OUTCOMES) >= 3
    is_as_wide = len(_trimmed(header.names)) <= len(_trimmed(fields)) <= len(header.names)
    return has_odds, has_odds and is_as_wide


def _trimmed(fields: list[str]) -> list[str]:
    return fields[: max((at for at, field in enumerate(fields, 1) if field), default=0)]


def _has_no_header_among(found: list[Header], number: int, row: str) -> bool:
    """Whether the first row is three bare odds, which come before these comments or fit none."""
    is_bare = any(len(f := _trimmed(_split(row, d))) == count_numbers(f) == 3 for d in _DELIMITERS)
    return is_bare and (number < found[0].line or not any(_fit(each, row)[0] for each in found))


def _is_note(line: str) -> bool:
    is_empty = not all(any(_split(line, delimiter)) for delimiter in _DELIMITERS)
    return is_empty or line.lstrip().startswith(("#", "sep="))


def _implied_header(number: int, row: str, source: str) -> Header:
    """A table without a header must be exactly good, neutral, bad."""
    if not row:
        raise PttError(f"{source}: the file is empty, or starts with nothing but comments")
    for delimiter in _DELIMITERS:
        fields = [field for field in _split(row, delimiter) if field]
        if len(fields) == 3 and count_numbers(fields):
            return Header(number - 1, delimiter, list(OUTCOMES), "none")
    raise PttError(
        f"{source}: line {number}: {brief(row.strip())} is neither three odds "
        "nor a header that names good, neutral and bad"
    )


def row_reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (" ".join(line.split()).replace(" %", "%") for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [field.strip() for field in next(row_reader([line], delimiter), [])]
    except csv.Error:
        return []


def count_numbers(fields: Iterable[str]) -> int:
    return sum(map(bool, map(_NUMBER.fullmatch, fields)))
