"""Keeping work within the memory, before the operating system ends the process."""

import contextlib
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from ptt_support.errors import PttError

_ALWAYS_FITS = 2**28
_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For versions 2 and 1 of cgroups: the controller, the file of its limit, and what counts as used.
_CONTROLS = ("", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss")


def free_memory() -> int:
    """In bytes, and within the limits of a container or of a cluster's job."""
    import psutil

    return min([int(psutil.virtual_memory().available), *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    """In this process's own control group, and in each that holds that one."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        for controller, limit, used in (c for c in _CONTROLS if c[0] in controllers.split(",")):
            own = Path(path.lstrip("/"))
            for group in (_GROUPS / controller / each for each in (own, *own.parents)):
                with contextlib.suppress(OSError, ValueError, KeyError):  # it has no limit
                    most = int((group / limit).read_text())
                    counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                    yield most - int(counts[used])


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
