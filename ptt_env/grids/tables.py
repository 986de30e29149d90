"""Grids from CSV, TSV and space-separated text."""

import csv
import itertools
from array import array
from collections.abc import Iterator

from ptt_env.games import Game
from ptt_env.grids.check import MOST_FILE_CELLS, check_grids
from ptt_env.grids.columns import Column, odds_in, require_odds, roles_of
from ptt_env.grids.doubts import about_order, warn_of_ignored
from ptt_env.grids.headers import Header, count_numbers, find_header, row_reader
from ptt_env.grids.placing import in_cell_order
from ptt_env.grids.pools import GridLabels
from ptt_env.rules.base import OUTCOMES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError

LONGEST_LINE = 100_000  # a spreadsheet may write all its 16,384 columns
_BATCH = 256  # rows at a time, so that a large file is never held as millions of strings


def read_table(text: str, source: str, cells: int | None, game: Game | None) -> Floats:
    lines = _lines(text, source)
    header = find_header(lines[: text.count("\n", 0, LONGEST_LINE) + 1], source)
    table = _Table(header, source, cells)
    table.read(lines)
    listed = table.labels.listed()
    order, placed_by = in_cell_order(listed, table.columns, game, source, table.where)
    grids = check_grids(
        odds_in(table.columns)[order if table.is_pool else order[0]],
        source,
        cells=order.shape[1],
        percent=table.percent,
        line_of=lambda row: table.line_numbers[order.flat[row]],
    )
    above = lines[: header.line - (header.kind != "none")]
    # A plain header outranks whatever stands above it.
    comments = about_order(above) if header.kind == "plain" else above
    comments = [line for line in comments if not line.startswith("sep=")] + table.comments
    warn_of_ignored(table.columns, placed_by, comments, source)
    return grids


def _lines(text: str, source: str) -> list[str]:
    if text.count("\n") > MOST_FILE_CELLS:
        raise PttError(f"{source}: the table is longer than the limit of {MOST_FILE_CELLS:,} lines")
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > LONGEST_LINE:
        raise PttError(
            f"{source}: line {lines.index(longest) + 1} is longer than "
            f"the limit of {LONGEST_LINE:,} characters"
        )
    return lines


class _Table:
    """What stands under a header, gathered column by column."""

    def __init__(self, header: Header, source: str, cells: int | None) -> None:
        self.header, self.source = header, source
        roles = roles_of(header.names)
        self.columns = list(map(Column, header.names, roles))
        self.is_pool, self.percent = "grid" in roles, False
        self.labels = GridLabels(cells, source, self.where)
        self.line_numbers = array("q")
        self.comments: list[str] = []

    def where(self, row: int) -> str:
        return f"{self.source}: line {self.line_numbers[row]}"

    def _where_and_cell(self, row: int) -> str:
        if not {"cell", "square", "row", "grid"} & {column.role for column in self.columns}:
            return f"{self.where(row)}, cell {row + 1}"
        return self.where(row)

    def read(self, lines: list[str]) -> None:
        rows, wanted = self._rows(lines), list(enumerate(self.columns))
        while batch := list(itertools.islice(rows, _BATCH)):
            labels = blanks = [""] * len(batch)
            fields = itertools.zip_longest(*batch, fillvalue="")
            by_column = dict(enumerate(itertools.islice(fields, wanted[-1][0] + 1)))
            for at, column in wanted:
                texts = by_column.get(at, blanks)
                if column.role == "grid":
                    labels = list(map(str.strip, texts))
                    continue
                column.extend(texts)
                if column.role in OUTCOMES:
                    self.percent = self.percent or "%" in "".join(texts)
            if self.is_pool and "" in labels:
                where = self.where(labels.index("") - len(batch))
                raise PttError(f"{where}: the grid column is empty")
            require_odds((column for _, column in wanted), self._where_and_cell)
            wanted = [(at, column) for at, column in wanted if not column.fault]
            self.labels.extend(labels)
        if not self.line_numbers:
            raise PttError(f"{self.source}: there are no rows of odds under the header")

    def _rows(self, lines: list[str]) -> Iterator[list[str]]:
        """The rows under the header, less empty ones, comments and Markdown's rule."""
        start, delimiter, width = self.header.line, self.header.delimiter, len(self.columns)
        reader = row_reader(itertools.islice(lines, start, None), delimiter)
        try:
            for row in reader:
                text = "".join(row).strip()
                if not text or (delimiter == "|" and not text.strip("-: \t")):
                    continue
                if text[0] == "#" and (len(row) < 3 or count_numbers(row) < 3):
                    self.comments.append(lines[start + reader.line_num - 1])
                    continue
                self.line_numbers.append(start + reader.line_num)
                if len(row) > width and "".join(row[width:]).strip():
                    raise PttError(
                        f"{self.where(-1)}: {len(row)} values for {width} columns; "
                        "name every column, and quote any decimal commas"
                    )
                yield row
        except csv.Error as error:
            line = start + reader.line_num
            raise PttError(
                f"{self.source}: line {line}: the table is malformed ({error})"
            ) from None
