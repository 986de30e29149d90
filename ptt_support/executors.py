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
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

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

_RESTARTS = 3
_TICK = 0.5
_BUNDLE_SECONDS = 0.1  # quick tasks travel together, since each trip costs a millisecond or two
_LARGEST_BUNDLE = 32


class _Pool(NamedTuple):
    submit: Callable[[bytes], Future[bytes]]  # takes a pickled bundle of tasks
    count_workers: Callable[[], int]  # a cluster's can change at any time


@dataclass
class _JobState:
    """What this process keeps for one job. A Dask worker may run several jobs and threads."""

    stack: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    kept: dict[tuple[int, str], Any] = field(default_factory=dict)  # by thread and key


_jobs: dict[str, _JobState] = {}
_this_thread = threading.local()  # its `job` is that of the task which it is running
_preferring = threading.Lock()


def kept_for_the_job(key: str, make: Callable[[contextlib.ExitStack], Kept]) -> Kept:
    """For a task: what `make` gives, made once in each worker. Its stack closes with the job."""
    state = _jobs.setdefault(_this_thread.job, _JobState())
    own_key = threading.get_ident(), key
    if own_key not in state.kept:
        state.kept[own_key] = make(state.stack)
    return state.kept[own_key]  # type: ignore[no-any-return]


def _end_job(job: str) -> None:
    if job in _jobs:
        _jobs.pop(job).stack.close()


def _for_job(job: str, function: Callable[[Task], Result], task: Task) -> Result:
    _this_thread.job = job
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
    waiting = iter(tasks)
    bundle_size = 1
    for _ in range(_RESTARTS + 1):
        running: dict[Future[bytes], list[Task]] = {}
        with _cluster(scheduler, job) if scheduler else _processes(workers) as pool:
            try:
                if not scheduler:
                    for task in warm_ups:
                        pool.submit(cloudpickle.dumps((function, [task])))
                while True:
                    room = 2 * pool.count_workers()  # so that none waits for its next bundle
                    while len(running) < room:
                        bundle = list(islice(waiting, bundle_size))
                        if not bundle:
                            break
                        try:
                            future = pool.submit(cloudpickle.dumps((function, bundle)))
                        except BrokenExecutor:
                            waiting = chain(bundle, waiting)
                            raise
                        running[future] = bundle
                    if not running:
                        return

                    finished, _ = wait(running, _TICK, FIRST_COMPLETED)
                    for future in finished:
                        results, seconds_each = pickle.loads(future.result())
                        bundle_size = _next_bundle_size(bundle_size, seconds_each)
                        yield from results
                        del running[future]
                    if not finished:
                        yield None
            except BrokenExecutor:
                waiting = chain(*running.values(), waiting)
    raise PttError("worker processes keep dying, perhaps for want of memory; try fewer --workers")


def _next_bundle_size(size: int, seconds_each: float) -> int:
    """A bundle at most doubles, since the next tasks may be slower than the last."""
    fitting = int(_BUNDLE_SECONDS / seconds_each)
    return max(1, min(2 * size, fitting, _LARGEST_BUNDLE))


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
        workers, initializer=_start_worker, initargs=(os.getpid(), is_compiling), env=ONE_THREAD
    )

    def count_workers() -> int:
        if is_compiling.acquire(False):  # looked at here, since this is called twice a second
            first_run.tell()
        return workers

    try:
        yield _Pool(functools.partial(pool.submit, _run_bundle), count_workers)
    finally:
        pool.shutdown(kill_workers=True)
        for thread in set(threading.enumerate()) - earlier_threads:
            if thread.name == "QueueFeederThread":  # if the exit cuts it off, loky warns of a leak
                thread.join(0.1)


def _start_worker(parent: int, is_compiling: Any) -> None:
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
            yield _Pool(submit, lambda: max(sum(client.nthreads().values()), 1))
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
