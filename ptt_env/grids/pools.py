"""Sorting the rows of a file into grids, by their labels in the column `grid`."""

from array import array
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ptt_env.grids.check import MOST_FILE_CELLS, cell_counts, check_cell_count
from ptt_env.grids.columns import Where
from ptt_support.arrays import Ints
from ptt_support.errors import PttError, brief


class GridLabels:
    """Grids are numbered as they first appear. A file of one grid labels every row with ""."""

    def __init__(self, cells: int | None, source: str, where: Where) -> None:
        self._cells, self._source, self._where = cells, source, where
        self._sizes = cell_counts(cells)
        self._numbers: dict[str, int] = {}
        self._counts: Counter[str] = Counter()
        self._of_rows = array("q")

    def extend(self, labels: Sequence[str]) -> None:
        numbers = self._numbers
        self._of_rows.extend([numbers.setdefault(label, len(numbers)) for label in labels])
        if len(numbers) * self._sizes[0] > MOST_FILE_CELLS:
            raise PttError(
                f"{self._where(len(self._of_rows) - 1)}: {len(numbers):,} grids so far "
                f"pass the limit of {MOST_FILE_CELLS:,} cells"
            )
        self._counts.update(labels)
        fullest = max(labels, key=self._counts.__getitem__)
        # With room to spare, so that a file that is a few rows over is told its exact count.
        if self._counts[fullest] > self._sizes[-1] + 1000:
            raise PttError(
                f"{self._named(fullest)}: there are far more rows than one grid has cells; "
                "in a pool, a column named grid gives each grid a label of its own"
            )

    def listed(self) -> Ints:
        """For each grid, its rows in the order of the file."""
        labels, counts = list(self._counts), np.array(list(self._counts.values()))
        check_cell_count(counts[0], self._cells, self._named(labels[0]))
        other = int(np.argmax(counts != counts[0]))
        check_cell_count(counts[other], counts[0], self._named(labels[other]))
        return np.argsort(self._of_rows, kind="stable").reshape(len(counts), -1)

    def _named(self, label: str) -> str:
        return f"{self._source}: grid {brief(label)}" if label else self._source
