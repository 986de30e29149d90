"""Keeping work within the memory, before the operating system ends the process."""

import contextlib
import math
import sys
from pathlib import Path

from ptt_support.errors import PttError

_ALWAYS_FITS = 2**28
_CONTAINER = Path("/sys/fs/cgroup")


def free_memory() -> int:
    """In bytes, and within a container's limit if there is one."""
    import psutil

    free: int = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError, KeyError):
        used = dict(map(str.split, (_CONTAINER / "memory.stat").read_text().splitlines()))
        free = min(free, int((_CONTAINER / "memory.max").read_text()) - int(used["anon"]))
    return free


def memory_of(pid: int) -> int:
    import psutil

    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0


def limit_own_memory(size: int) -> None:
    """Make allocations beyond this fail, where the system allows it.

    It limits data and not addresses, of which torch and CUDA reserve far more than they use.
    """
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if not 0 <= soft < size:
            resource.setrlimit(resource.RLIMIT_DATA, (size, hard))


def _room_under_cap() -> float:
    """What this process may still take under `ulimit -v`."""
    if sys.platform == "linux":
        import resource

        import psutil

        if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            return max(0, cap - int(psutil.Process().memory_info().vms))
    return math.inf


def require_memory(size: int, what: str) -> None:
    if size <= _ALWAYS_FITS:
        return
    free = min(free_memory(), _room_under_cap())
    if size > free:
        raise PttError(
            f"{what} would take {size / 1e9:,.1f} GB, but {free / 1e9:.1f} GB of memory is free"
        )
