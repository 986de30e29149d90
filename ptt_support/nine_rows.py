"""Writing nine rows of floats, which is most of what an environment's step writes."""

from ptt_support.arrays import Floats, Floats32

ROWS = 9


def write_nine_rows(flags: int, numbers: Floats, first: int, out: Floats32) -> None:
    """Fill ROWS rows of six in the flat `out`, from row `first` on.

    Row r of them is bits r, ROWS + r and 2 ROWS + r of `flags`, then its three `numbers`.
    Kernels run `numba_glue`'s version of this, which takes seven vector stores in place of 54.
    """
    for row in range(ROWS):
        for column in range(3):
            out[6 * (first + row) + column] = flags >> ROWS * column + row & 1
            out[6 * (first + row) + 3 + column] = numbers[first + row, column]
