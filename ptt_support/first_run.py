"""Telling the user of a command why its first run is slow."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

NOTICE = "Compiling for this machine, which happens only once."
SECONDS = 2.0  # of compiling, in all, before it is given

_tell: list[Callable[[], object]] = []  # how, unless it was given already or nobody listens
_spent, _is_compiling = 0.0, False


def tell_by(*how: Callable[[], object]) -> None:
    """With no argument, nobody is told."""
    _tell[:] = how


def tell() -> None:
    with contextlib.suppress(IndexError):
        _tell.pop()()


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Around each compilation. They may be nested, but numba allows no two side by side."""
    global _spent, _is_compiling
    if _is_compiling or not _tell:
        yield
        return
    timer, began, _is_compiling = threading.Timer(SECONDS - _spent, tell), time.monotonic(), True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _spent, _is_compiling = _spent + time.monotonic() - began, False
