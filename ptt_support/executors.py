"""Running tasks in this process, in local processes, or on a Dask cluster."""

import contextlib
import functools
import os
import pickle
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import loky

from ptt_launch import put_zoo_first, zoo_folder
from ptt_support import first_run
from ptt_support.errors import PttError, require_extra
from ptt_support.folders import Stopped
from ptt_support.processes import ONE_THREAD

Task = TypeVar("Task")
Result = TypeVar("Result")
Kept = TypeVar("Kept")
_Pool = tuple[Callable[[bytes], Future[bytes]], Callable[[], int]]  # to submit; how many work now

_RESTARTS = 3
_TICK = 0.5
_BUNDLE_SECONDS = 0.1  # quick tasks travel together, since each trip costs a millisecond or two


# What this process keeps for each job, by thread and key, since Dask may run several of both.
_kept: dict[str, tuple[contextlib.ExitStack, dict[tuple[int, str], Any]]] = {}
_at_work = threading.local()  # its `job`
_preferring = threading.Lock()


def kept_for_the_job(key: str, make: Callable[[contextlib.ExitStack], Kept]) -> Kept:
    """For a task: what `make` gives, made once in each worker. Its stack closes with the job."""
    stack, kept = _kept.setdefault(_at_work.job, (contextlib.ExitStack(), {}))
    if (own := (threading.get_ident(), key)) not in kept:
        kept[own] = make(stack)
    return kept[own]  # type: ignore[no-any-return]


def _end_job(job: str) -> None:
    if job in _kept:
        _kept.pop(job)[0].close()


def _for_job(job: str, function: Callable[[Task], Result], task: Task) -> Result:
    _at_work.job = job
    return function(task)


@contextlib.contextmanager
def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int,
    scheduler: str | None = None,
    apart: bool = False,
    warm_ups: Sequence[Task] = (),
) -> Iterator[Iterator[Result | None]]:
    """Gives the results in any order, and None twice a second while there is none.

    Tasks are drawn only as workers come free. Those of a worker that dies are run again.
    Leaving it stops the workers. A single worker is this process, unless it is to be `apart`.
    Local ones first share out the `warm_ups`, whose results and times are ignored.
    """
    job = uuid.uuid4().hex
    work = functools.partial(_for_job, job, function)
    if scheduler or workers > 1 or apart:
        working = _in_workers(work, tasks, workers, scheduler, job, warm_ups)
        with contextlib.closing(working) as results:
            yield results
        return
    try:
        yield map(work, tasks)
    finally:
        _end_job(job)


def _in_workers(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int,
    scheduler: str | None,
    job: str,
    warm_ups: Sequence[Task],
) -> Generator[Result | None, None, None]:
    waiting, size = iter(tasks), 1
    for _ in range(_RESTARTS + 1):
        running: dict[Future[bytes], list[Task]] = {}
        pool = _cluster(scheduler, job) if scheduler else _processes(workers)
        with pool as (submit, width):
            try:
                for task in () if scheduler else warm_ups:
                    submit(cloudpickle.dumps((function, [task])))
                while True:
                    room = 2 * width()
                    while len(running) < room and (bundle := [*islice(waiting, size)]):
                        try:
                            running[submit(cloudpickle.dumps((function, bundle)))] = bundle
                        except BrokenExecutor:
                            waiting = chain(bundle, waiting)
                            raise
                    if not running:
                        return
                    finished, _ = wait(running, _TICK, FIRST_COMPLETED)
                    for future in finished:
                        results, seconds_each = pickle.loads(future.result())
                        size = max(1, min(2 * size, int(_BUNDLE_SECONDS / seconds_each), 32))
                        yield from results
                        del running[future]
                    if not finished:
                        yield None
            except BrokenExecutor:
                waiting = chain(*running.values(), waiting)
    raise PttError("worker processes keep dying, perhaps for want of memory; try fewer --workers")


def _run_bundle(pickled: bytes) -> bytes:
    """Tasks and results travel as bytes, so that a scheduler never imports what they name."""
    function, tasks = pickle.loads(pickled)
    began = time.perf_counter()
    results = list(map(function, tasks))
    seconds_each = max(time.perf_counter() - began, 1e-9) / len(tasks)
    return cloudpickle.dumps((results, seconds_each))  # type: ignore[no-any-return]


def _run_on_cluster(pickled: bytes) -> bytes:
    # Each task sees to this, since a worker may join or restart at any time. Without the lock, two
    # threads would both miss the cache, and one would remove what the other has begun to import.
    with _preferring:
        _prefer_our_packages()
    return _run_bundle(pickled)


@functools.cache
def _prefer_our_packages() -> None:
    """Put the zoo first, and forget any other packages of its names that a worker has imported."""
    put_zoo_first()
    for package in ("agents", "evaluate", "train"):
        if package not in sys.modules:
            continue
        file = getattr(sys.modules[package], "__file__", None)
        if file and Path(file).resolve().parent == zoo_folder() / package:
            continue
        for name in list(sys.modules):
            if name.partition(".")[0] == package:
                sys.modules.pop(name, None)


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[_Pool]:
    # loky neither forks nor runs the main script again, so it suits notebooks and plain scripts.
    is_compiling = loky.backend.get_context().Semaphore(0)
    earlier_threads = set(threading.enumerate())
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_serve, initargs=(os.getpid(), is_compiling), env=ONE_THREAD
    )

    def width() -> int:
        if is_compiling.acquire(False):  # this is asked for twice a second
            first_run.tell()
        return workers

    try:
        yield functools.partial(pool.submit, _run_bundle), width
    finally:
        pool.shutdown(kill_workers=True)
        for thread in set(threading.enumerate()) - earlier_threads:
            if thread.name == "QueueFeederThread":  # if the exit cuts it off, loky warns of a leak
                thread.join(0.1)


def _serve(parent: int, is_compiling: Any) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""
    import psutil

    def watch(process: Any) -> None:
        with contextlib.suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_TICK)
        os._exit(1)

    first_run.tell_by(is_compiling.release)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str, job: str) -> Iterator[_Pool]:
    require_extra("dask", "distributed")
    from distributed import Client, KilledWorker

    try:
        client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise PttError(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise PttError(f"the Dask scheduler at {address} has no workers") from None
        submit = functools.partial(client.get_executor(pure=False).submit, _run_on_cluster)
        try:
            yield submit, lambda: max(sum(client.nthreads().values()), 1)
        except KilledWorker:
            raise PttError("a task keeps killing its Dask worker; see the workers' logs") from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise Stopped(f"the Dask scheduler at {address} was lost") from None
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError):
                    client.run(_end_job, job, on_error="ignore")
