"""Keeping work within the memory, before the operating system ends the process."""

import contextlib
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from ptt_support.errors import PttError

_ALWAYS_FITS = 2**28
_GROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")
# By controller, which version 2 of cgroups leaves unnamed: the limit's file, and the count of use.
_CONTROLLERS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def free_memory() -> int:
    """The free bytes, within the limits of a container or of a cluster's job."""
    import psutil

    return min([int(psutil.virtual_memory().available), *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    """The free bytes in this process's own control group, and in each that holds that one."""
    if not _OWN_GROUPS.exists():
        return
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for controller in _CONTROLLERS.keys() & controllers.split(","):
            for group in (own, *own.parents):
                with contextlib.suppress(OSError, ValueError, KeyError):  # it has no limit
                    yield _room_in_group(controller, group)


def _room_in_group(controller: str, group: Path) -> int:
    folder = _GROUPS / controller / group
    limit_file, used = _CONTROLLERS[controller]
    limit = int((folder / limit_file).read_text())
    counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return limit - int(counts[used])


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
        if soft == resource.RLIM_INFINITY or soft >= size:
            resource.setrlimit(resource.RLIMIT_DATA, (size, hard))


def _room_under_cap() -> float:
    """What this process may still take under `ulimit -v`."""
    if sys.platform == "linux":
        import resource

        import psutil

        cap, _ = resource.getrlimit(resource.RLIMIT_AS)
        if cap != resource.RLIM_INFINITY:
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
