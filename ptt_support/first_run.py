"""Telling the user of a command why its first run is slow."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

NOTICE = "Compiling for this machine, which happens only once."
SECONDS = 2.0  # of compiling, in all, before it is given

_listeners: list[Callable[[], object]] = []  # at most one, which is removed once it has been told
_seconds_spent = 0.0
_is_compiling = False


def tell_by(listener: Callable[[], object] | None = None) -> None:
    """Choose the function that gives the notice. With None, nobody is told."""
    _listeners[:] = [] if listener is None else [listener]


def tell() -> None:
    """Give the notice, unless it was given already."""
    try:
        listener = _listeners.pop()  # in one step, since a timer's thread may come here too
    except IndexError:
        return
    listener()


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """This surrounds each compilation. They may be nested, but numba allows no two side by side."""
    global _seconds_spent, _is_compiling
    if _is_compiling or not _listeners:
        yield
        return
    _is_compiling = True
    began = time.monotonic()
    timer = threading.Timer(SECONDS - _seconds_spent, tell)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _seconds_spent += time.monotonic() - began
        _is_compiling = False
