"""Running tasks in this process, in local processes, or on a Dask cluster."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import chain, islice
from typing import Any, TypeVar

import loky

from ptt_launch import put_zoo_first
from ptt_support.errors import PttError, require_extra
from ptt_support.processes import ONE_THREAD

Task = TypeVar("Task")
Result = TypeVar("Result")

_RESTARTS = 3
_TICK = 0.5
_BUNDLE_SECONDS = 0.1  # quick tasks travel together, since each trip costs a millisecond or two


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int,
    scheduler: str | None = None,
    clean_up: Callable[[], None] = lambda: None,
) -> Generator[Result | None, None, None]:
    """Results in any order, and None twice a second while there is none.

    Tasks are drawn only as workers come free. Those of a worker that dies are run again.
    `clean_up` is called in each worker that lives on. Close the iterator to stop the workers.
    """
    if not scheduler and workers == 1:
        try:
            yield from map(function, tasks)
        finally:
            clean_up()
        return
    waiting, size = iter(tasks), 1
    for _ in range(_RESTARTS + 1):
        running: dict[Future[tuple[list[Result], float]], list[Task]] = {}
        with _cluster(scheduler, clean_up) if scheduler else _processes(workers) as (pool, width):
            try:
                while True:
                    while len(running) < 2 * width and (bundle := [*islice(waiting, size)]):
                        try:
                            running[pool.submit(_run_bundle, function, bundle)] = bundle
                        except BrokenExecutor:
                            waiting = chain(bundle, waiting)
                            raise
                    if not running:
                        return
                    finished, _ = wait(running, _TICK, FIRST_COMPLETED)
                    for future in finished:
                        results, seconds_each = future.result()
                        size = max(1, min(2 * size, int(_BUNDLE_SECONDS / seconds_each), 32))
                        yield from results
                        del running[future]
                    if not finished:
                        yield None
            except BrokenExecutor:
                waiting = chain(*running.values(), waiting)
    raise PttError("worker processes keep dying, perhaps for want of memory; try fewer --workers")


def _run_bundle(
    function: Callable[[Task], Result], tasks: list[Task]
) -> tuple[list[Result], float]:
    began = time.perf_counter()
    return list(map(function, tasks)), max(time.perf_counter() - began, 1e-9) / len(tasks)


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[tuple[Any, int]]:
    # loky neither forks nor runs the main script again, so it suits notebooks and plain scripts.
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        yield pool, workers
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""
    import psutil

    def watch(process: Any) -> None:
        with contextlib.suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_TICK)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str, clean_up: Callable[[], None]) -> Iterator[tuple[Any, int]]:
    require_extra("dask", "distributed")
    from distributed import Client, KilledWorker

    try:
        client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise PttError(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
            client.run(put_zoo_first)
        except TimeoutError:
            raise PttError(f"the Dask scheduler at {address} has no workers") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker:
            raise PttError("a task keeps killing its Dask worker; see the workers' logs") from None
        finally:
            client.run(clean_up, on_error="ignore")
