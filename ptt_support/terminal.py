"""Tables on standard output and progress on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from ptt_support.commands import note, printable

Report = Callable[[int, str], None]  # how much is done, and a remark
_SECONDS_A_LOG_LINE = 15
# Each unit's name, its seconds, and the least number of it that is shown.
_UNITS = ("h", 3600, 2), ("min", 60, 2), ("s", 1, 1), ("ms", 1e-3, 1), ("µs", 1e-6, 0)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """The first `left` columns are words, the rest figures. No cell is cut or read as markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, header in enumerate(headers):
        justify: JustifyMethod = "left" if column < left else "right"
        table.add_column(Text(printable(header)), justify=justify, no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=1000).print(table)


@contextlib.contextmanager
def progress(title: str, total: int, shown: bool = True, done: int = 0) -> Iterator[Report]:
    """A bar in a terminal, and an occasional line in a log."""
    if shown and sys.stderr.isatty():
        from rich import progress as bars

        columns = (
            bars.TextColumn(title, markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.description}", markup=False),
        )
        with bars.Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda done, text: bar.update(task, completed=done, description=text)
        return
    last = time.monotonic()

    def log(done: int, text: str) -> None:
        nonlocal last
        if shown and time.monotonic() - last > _SECONDS_A_LOG_LINE:
            note(f"{title}: {done:,} of {total:,} {text}".rstrip())
            last = time.monotonic()

    yield log


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"


def duration(seconds: float) -> str:
    unit, size = next((unit, size) for unit, size, least in _UNITS if seconds >= least * size)
    rounded = float(f"{seconds / size:.2g}")
    return f"{rounded:g} {unit}"


def with_margin(value: float, margin: float | None, digits: int = 4) -> str:
    value = round(value, digits) + 0.0  # no negative zero
    if margin is None:
        return f"{value:.{digits}f}"
    return f"{value:.{digits}f} ± {margin:.{digits}f}"


def share_with_margin(value: float, margin: float | None, digits: int = 3) -> str:
    """A figure from 0 to 1 with its margin, or with its interval's ends if one lies outside."""
    if margin is None or margin <= value <= 1 - margin:
        return with_margin(value, margin, digits)
    low = max(value - margin, 0)
    high = min(value + margin, 1)
    return f"{with_margin(value, None, digits)} ({low:.{digits}f} to {high:.{digits}f})"
