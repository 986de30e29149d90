"""Grids from CSV, TSV and space-separated text."""

import csv
import re
from collections.abc import Iterator

import numpy as np

from ptt_env.grids.check import check_cell_count, check_grids
from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, brief

_DELIMITERS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.ASCII)
_COLUMN = re.compile(r"(?:p[_ ]?)?\(?(good|neutral|bad|cell|grid)\)?\s*(?:[(\[]?%[)\]]?)?")
_NAMES_AN_OUTCOME = re.compile("good|neutral|bad", re.IGNORECASE)

OddsOnLine = tuple[int, list[float]]  # a line's number and its three odds


def read_number(text: str, where: str) -> float:
    """One number as people type it, with a decimal point or comma, and perhaps a percent sign."""
    number = text.strip().lower().removesuffix("%").rstrip()
    if not number:
        raise PttError(f"{where} is missing")
    if not _NUMBER.fullmatch(number):
        raise PttError(f"{where} is not a number ({brief(text.strip())})")
    return float(number.replace(",", "."))


def read_table(text: str, source: str, cells: int | None) -> Floats:
    lines = text.split("\n")
    start, delimiter, header = _find_header(lines, source) or _find_bare_rows(lines, source)
    columns = {name: header.index(name) for name in header if name}
    grids: dict[str, list[tuple[str, OddsOnLine]]] = {}
    percent = False
    for line, fields in _rows(lines, start, delimiter, source):
        where = f"{source}: line {line}"
        if any(fields[len(header) :]):
            raise PttError(
                f"{where}: {len(fields)} values for {len(header)} columns; "
                "name every column, and quote any decimal commas"
            )
        fields += [""] * (len(header) - len(fields))
        named = {name: fields[column] for name, column in columns.items()}
        if named.get("grid") == "":
            raise PttError(f"{where}: the grid column is empty")
        rows = grids.setdefault(named.get("grid", ""), [])
        where += f", cell {named.get('cell') or len(rows) + 1}"
        odds = [read_number(named[name], f"{where}: {name}") for name in OUTCOMES]
        percent = percent or any("%" in named[name] for name in OUTCOMES)
        rows.append((named.get("cell", str(len(rows))), (line, odds)))
    if not grids:
        raise PttError(f"{source}: there are no rows of odds under the header")
    ordered: list[OddsOnLine] = []
    for label, rows in grids.items():
        check_cell_count(len(rows), cells, f"{source}: grid {brief(label)}" if label else source)
        cells = len(rows)
        ordered += _in_cell_order(rows, source)
    table = np.array([odds for _, odds in ordered])
    if "grid" in columns:
        table = table.reshape(len(grids), -1, 3)
    return check_grids(table, source, percent=percent, line_of=lambda row: ordered[row][0])


def _reader(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = [" ".join(line.split()).replace(" %", "%") for line in lines]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [field.strip() for field in next(_reader([line], delimiter), [])]
    except csv.Error:
        return []


def _rows(
    lines: list[str], start: int, delimiter: str, source: str
) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows from `start` on, less empty ones, comments and Markdown's rule."""
    reader = _reader(lines[start:], delimiter)
    try:
        for row in reader:
            fields = [field.strip() for field in row]
            text = "".join(fields)
            is_comment = text.startswith("#") and not any(map(_is_number, fields))
            if text and not is_comment and not (delimiter == "|" and not text.strip("-:")):
                yield start + reader.line_num, fields  # type: ignore[attr-defined]
    except csv.Error as error:
        raise PttError(f"{source}: the table is malformed ({error})") from None


def _is_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field.lower().removesuffix("%").rstrip()))


def _find_header(lines: list[str], source: str) -> tuple[int, str, list[str]] | None:
    """The first line of data, the delimiter, and each column's name ("" if it is to be ignored).

    A title may name the outcomes too, so the header is the last such line above the numbers.
    """
    found = None
    for number, line in enumerate(lines):
        if found and any(sum(map(_is_number, _split(line, d))) >= 3 for d in _DELIMITERS):
            break
        if not _NAMES_AN_OUTCOME.search(line):
            continue
        for delimiter in _DELIMITERS:
            fields = _split(line.lower().removeprefix("# "), delimiter)
            names = [match[1] if (match := _COLUMN.fullmatch(f)) else "" for f in fields]
            if set(OUTCOMES) <= set(names):
                found = number + 1, delimiter, names
                break
    for name in filter(None, found[2] if found else ()):
        if found and found[2].count(name) > 1:
            raise PttError(f"{source}: line {found[0]}: two columns are named {name}")
    return found


def _find_bare_rows(lines: list[str], source: str) -> tuple[int, str, list[str]]:
    """The same for a table without a header, which must be exactly good, neutral, bad."""
    for number, line in enumerate(lines):
        splits = {d: [field for field in _split(line, d) if field] for d in _DELIMITERS}
        is_note = line.startswith(("#", "sep=")) and not _NAMES_AN_OUTCOME.search(line)
        if is_note or not all(splits.values()):
            continue
        for delimiter, fields in splits.items():
            if len(fields) == 3 and any(map(_is_number, fields)):
                return number, delimiter, list(OUTCOMES)
        raise PttError(
            f"{source}: line {number + 1}: {brief(line.strip())} is neither three odds "
            "nor a header that names good, neutral and bad"
        )
    raise PttError(f"{source}: the file is empty")


def _in_cell_order(rows: list[tuple[str, OddsOnLine]], source: str) -> list[OddsOnLine]:
    by_cell: dict[int, OddsOnLine] = {}
    for cell, row in rows:
        where = f"{source}: line {row[0]}"
        if not (_is_number(cell) and "%" not in cell and read_number(cell, where).is_integer()):
            raise PttError(f"{where}: the cell column holds {brief(cell)}, not a cell's number")
        if (number := int(read_number(cell, where))) in by_cell:
            raise PttError(f"{where}: cell {cell} is listed twice")
        by_cell[number] = row
    first = 0 if 0 in by_cell else 1
    for number in range(first, first + len(rows)):
        if number not in by_cell:
            raise PttError(f"{source}: the cell column skips cell {number}")
    return [by_cell[number] for number in sorted(by_cell)]
