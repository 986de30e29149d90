"""Sharing out work that leaves the interpreter free, as kernels and waiting for a process do.

Once the main thread has ended, as in an `atexit` handler, Python's thread pools take no more work
and can no longer be imported. The caller's thread then does it all.
"""

import concurrent.futures
import contextlib
import ctypes
import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_HELPERS = 256  # each is started only when all the others are busy


def cores() -> int:
    """Those that this process may use, within the limits of a container or of a cluster's job."""
    with unless_python_is_ending():
        import loky

        return int(loky.cpu_count())
    return 1


@contextlib.contextmanager
def in_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Iterator[Result]]:
    """Gives the results in order. A single thread is the caller's.

    Leaving it early interrupts the tasks in hand, since Ctrl-C reaches only the main thread.
    """
    busy = set()
    lock = threading.Lock()

    def work(task: Task) -> Result:
        try:
            busy.add(threading.get_ident())
            return function(task)
        finally:
            with lock:
                busy.discard(threading.get_ident())

    def stop(pool: concurrent.futures.Executor) -> None:
        pool.shutdown(wait=False, cancel_futures=True)
        with lock:
            for thread in tuple(busy):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
                )
        pool.shutdown()

    with contextlib.ExitStack() as stack:
        results: Iterator[Result] = map(function, tasks)
        if threads > 1 and len(tasks) > 1:
            with unless_python_is_ending():
                pool = concurrent.futures.ThreadPoolExecutor(threads)
                stack.callback(stop, pool)
                results = pool.map(work, tasks)
        yield results


def for_each(function: Callable[[Task], object], tasks: Sequence[Task], threads: int) -> None:
    """For brief tasks, which the caller's thread and its helpers take as they come free."""
    waiting = iter(tasks)

    def work() -> None:
        for task in waiting:
            function(task)

    helping = []
    try:
        with unless_python_is_ending():
            for _ in range(min(threads, len(tasks)) - 1):
                helping.append(_helpers(os.getpid()).submit(work))
        work()
    finally:
        list(waiting)  # after Ctrl-C or an error, no more are begun
        for helper in helping:
            helper.result()


@functools.cache
def _helpers(process: int) -> concurrent.futures.Executor:
    """They are kept, since new ones add a tenth to a vector env's step. A fork needs its own."""
    return concurrent.futures.ThreadPoolExecutor(_MOST_HELPERS)


@contextlib.contextmanager
def unless_python_is_ending() -> Iterator[None]:
    """Skip the rest of the block if Python refuses it for that reason."""
    try:
        yield
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise
