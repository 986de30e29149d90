"""Sharing out work that leaves the interpreter free, as kernels and waiting for a process do."""

import contextlib
import ctypes
import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_HELPERS = 256  # each is started only when all the others are busy


def cores() -> int:
    """Those that this process may use, within the limits of a container or of a cluster's job."""
    import loky

    return int(loky.cpu_count())


@contextlib.contextmanager
def in_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Iterator[Result]]:
    """Gives the results in order. A single thread is the caller's.

    Leaving it early interrupts the tasks in hand, since Ctrl-C reaches only the main thread.
    """
    if min(threads, len(tasks)) <= 1:
        yield map(function, tasks)
        return
    busy, lock = set(), threading.Lock()

    def work(task: Task) -> Result:
        try:
            busy.add(threading.get_ident())
            return function(task)
        finally:
            with lock:
                busy.discard(threading.get_ident())

    with ThreadPoolExecutor(threads) as pool:
        try:
            yield pool.map(work, tasks)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            with lock:
                for thread in tuple(busy):
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
                    )


def for_each(function: Callable[[Task], object], tasks: Sequence[Task], threads: int) -> None:
    """For brief tasks, which the caller's thread and its helpers take as they come free."""
    waiting = iter(tasks)

    def work() -> None:
        for task in waiting:
            function(task)

    helping = [_helpers(os.getpid()).submit(work) for _ in range(min(threads, len(tasks)) - 1)]
    try:
        work()
    finally:
        list(waiting)  # after Ctrl-C or an error, no more are begun
        for helper in helping:
            helper.result()


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """They are kept, since new ones add a tenth to a vector env's step. A fork needs its own."""
    return ThreadPoolExecutor(_MOST_HELPERS)
