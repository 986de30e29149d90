"""Records from CSV, TSV, Markdown and space-separated text."""

import csv
import re
import sys
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ptt_env.grids.check import MOST_FILE_CELLS
from ptt_env.grids.records import (
    COMMENT_MARK,
    Column,
    Records,
    as_number,
    check_size,
    outcomes_in,
    role_of,
)
from ptt_env.rules.base import OUTCOMES
from ptt_support.errors import PttError, brief

HEAD = 100_000  # the header and the first row must lie within this many characters

_DELIMITERS = ("\t", ";", ",", "|", " ")
_COMMENT = re.compile(r'[ \t"]*+(#[^\s,;|"]*+)')  # a spreadsheet may have put it in quotes


class _Header(NamedTuple):
    line: int  # counted from 1; 0 if the table has no header
    names: Sequence[str]
    delimiter: str

    def fits(self, line: str) -> bool:
        """Whether the line has a number under each outcome, and nothing past the last column."""
        values = _split(line, self.delimiter)
        pairs = zip(self.names, values, strict=False)
        odds = [as_number(value) for name, value in pairs if role_of(name) in OUTCOMES]
        return len(odds) >= 3 and None not in odds and not any(values[len(self.names) :])


def read_table(text: str, source: str) -> Records:
    if text.count("\n") > MOST_FILE_CELLS:
        raise PttError(f"{source}: the table is longer than the limit of {MOST_FILE_CELLS:,} lines")
    head = text[:HEAD].split("\n")
    header = _plain_header(head, source) or _header_for_first_row(head, source)
    lines = text.split("\n")
    check_size(len(lines), len(header.names), source)
    titles, comments = _titles_and_comments(lines, header, source)
    lines[: header.line] = [""] * header.line  # this leaves the rows, each on its own line
    for number in comments:
        lines[number - 1] = ""
    columns, line_numbers = _read_rows(lines, header, source)
    is_listed_in_order = all(column.role in (*OUTCOMES, "") for column in columns)

    def where(index: int) -> str:
        line = f"{source}: line {line_numbers[index]}"
        return f"{line}, cell {index + 1}" if is_listed_in_order else line

    odds = [column.values for column in columns if column.role in OUTCOMES]
    percent = "%" in text and any("%" in str(value) for values in odds for value in values)
    return Records(source, columns, where, header.line > 0, comments, titles, line_numbers, percent)


def _plain_header(head: list[str], source: str) -> _Header | None:
    """The last line that names the outcomes and is no comment, since a title may name them too."""
    found = (_as_header(n, line) for n, line in enumerate(head, 1) if not _COMMENT.match(line))
    headers = [header for header in found if header]
    if not headers:
        return None
    header = headers[-1]
    for number, line in enumerate(head[: header.line], 1):
        if header.fits(line):
            raise PttError(
                f"{source}: line {number}: these odds stand above the header on line "
                f"{header.line}; a table has one header, above all its rows"
            )
    return header


def _header_for_first_row(head: list[str], source: str) -> _Header:
    """The header is a comment or is left out, so it is the first row that shows the delimiter."""
    header = _Header(0, OUTCOMES, "")
    fault = "the file is empty, or starts with nothing but comments"
    has_title = False
    for number, line in enumerate(head, 1):
        if _COMMENT.match(line):
            header = _as_header(number, re.sub(COMMENT_MARK, "", line)) or header
            continue
        if not line.strip(' \t,;|"'):
            continue
        candidates = (header._replace(delimiter=delimiter) for delimiter in _DELIMITERS)
        fitting = next((each for each in candidates if each.fits(line)), None)
        if fitting and (header.line or not has_title):
            return fitting
        shown = f"line {number}: {brief(line.strip())}"
        if header.line:
            raise PttError(f"{source}: {shown} does not fit the header on line {header.line}")
        if fitting:  # without a header, what looked like a title may be a faulty row
            break
        if not has_title:
            fault = f"{shown} is neither three odds nor a header that names good, neutral and bad"
        has_title = True
    raise PttError(f"{source}: {fault}")


def _as_header(number: int, line: str) -> _Header | None:
    if "neutral" not in line.lower():
        return None
    line = re.sub(r"(?<=\w) (?=#|\(%\))", "", line)  # "Position #" is one name
    for delimiter in _DELIMITERS:
        names = _split(line, delimiter)
        if outcomes_in(names):
            return _Header(number, names, delimiter)
    return None


def _titles_and_comments(
    lines: list[str], header: _Header, source: str
) -> tuple[dict[int, str], dict[int, str]]:
    """Whatever stands above a header that is no comment is a title, even if it starts with #."""
    above = enumerate(lines[: max(header.line - 1, 0)], 1)
    is_plain = not _COMMENT.match(lines[header.line - 1])
    titles = {number: line for number, line in above if is_plain or not _COMMENT.match(line)}
    comments = {}
    for number, line in enumerate(lines, 1):
        comment = _COMMENT.match(line) if "#" in line else None
        if not comment or number in titles or number == header.line:
            continue
        # Spreadsheets write an error as #DIV/0!, #N/A or #####, and #1 may be a grid's label.
        if comment[1].isupper() or re.match(r"\s*(#\d|#{4,}(\s*[,;\t]|\s+\d))", line):
            raise PttError(
                f"{source}: line {number}: {brief(comment[1])} is a spreadsheet's error or a value "
                "that starts with #; correct it, or put a space after the # to make it a comment"
            )
        comments[number] = line
    return titles, comments


def _read_rows(lines: list[str], header: _Header, source: str) -> tuple[list[Column], "array[int]"]:
    """The columns, and the line on which each row stands."""
    width = len(header.names)
    filling = " \t-:" if header.delimiter == "|" else None  # Markdown rules off its header
    values: list[str] = []
    line_numbers = array("q")
    reader = _reader(lines, header.delimiter)
    try:
        for row in reader:
            content = "".join(row).strip(filling)
            if not content:
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise PttError(
                        f"{source}: line {reader.line_num}: {len(row)} values for {width} columns; "
                        "name every column, and quote any decimal commas"
                    )
                row = row[:width] + [""] * (width - len(row))
            # Short values repeat, and sharing them saves a large pool two thirds of its memory.
            values += map(sys.intern, row) if len(content) < 8 * width else row
            line_numbers.append(reader.line_num)
    except csv.Error as error:
        line = line_numbers[-1] if line_numbers else header.line
        raise PttError(f"{source}: after line {line}: the quotes are wrong ({error})") from None
    if not values:
        raise PttError(f"{source}: there are no rows of odds under the header")
    return [Column(name, values[n::width]) for n, name in enumerate(header.names)], line_numbers


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (" ".join(line.split()).replace(" %", "%") for line in lines)
    # Unless it is strict, the reader takes all that follows an unclosed quote for one value.
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [value.strip() for value in next(_reader([line], delimiter), [])]
    except csv.Error:
        return []
