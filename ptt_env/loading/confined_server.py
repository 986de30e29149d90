"""A program that confines its own process for good, and then becomes a `server`.

It is run by its path, and imports ptt only afterwards. NumPy would start threads, and older
kernels confine only the thread that asks. Its argument holds the rules from `confinement`.
"""

import contextlib
import errno
import importlib
import json
import os
import resource
import socket
import sys
from pathlib import Path

LARGEST_FILE = 2**30  # so that an endless log does not fill the disk for everybody

# Landlock has no say over these calls. They succeed and do nothing, since harmless code makes them,
# as `shutil.copy` does. The last two would let a process outlive its group.
_IGNORED_CALLS = (
    *("chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat"),
    *("setxattr", "lsetxattr", "fsetxattr", "setxattrat", "setsid", "setpgid"),
)


def _confine_by_landlock(read: list[Path], write: list[Path]) -> None:
    """All is refused that this kernel can refuse and that is not allowed here."""
    from landlockpy import AccessFS, RestrictFlag, Ruleset, Scope

    reading = AccessFS.READ_FILE | AccessFS.EXECUTE
    editing = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for path in read:
            rules.allow_path(path, reading | AccessFS.READ_DIR if path.is_dir() else reading)
        for path in write:
            rules.allow_path(path, rules.handled_fs & ~(AccessFS.MAKE_BLOCK | AccessFS.MAKE_CHAR))
        rules.allow_path(os.devnull, editing)
        # `multiprocessing` keeps its locks there, under random names. Since the folder cannot be
        # listed, nobody finds another's.
        with contextlib.suppress(FileNotFoundError):
            rules.allow_path("/dev/shm", editing | AccessFS.MAKE_REG | AccessFS.REMOVE_FILE)
        rules.restrict(RestrictFlag.TSYNC)
        _filter_system_calls(may_truncate=AccessFS.TRUNCATE in rules.handled_fs)


def _filter_system_calls(may_truncate: bool) -> None:
    """Close what Landlock leaves open: permissions, and on most kernels some of the network."""
    from seccompy import ArgCmp, CmpOp, Filter, FilterFlag

    calls = Filter(flags=FilterFlag.TSYNC)
    # `multiprocessing` needs Unix sockets, so those are left to Landlock.
    calls.errno("socket", errno.ENETUNREACH, args=[ArgCmp(0, CmpOp.NE, socket.AF_UNIX)])
    calls.errno("io_uring_setup", errno.ENOSYS)  # which could make sockets too
    if not may_truncate:
        calls.errno("truncate", errno.EACCES)
    for name in _IGNORED_CALLS:
        with contextlib.suppress(ValueError):  # ARM lacks the oldest of them
            calls.errno(name, 0)
    calls.load()


def _confine_by_seatbelt(read: list[Path], write: list[Path]) -> None:
    from nono_py import AccessMode, CapabilitySet, apply  # type: ignore[import-not-found,unused-ignore]

    rules = CapabilitySet()
    for path in read:
        allow = rules.allow_path if path.is_dir() else rules.allow_file
        allow(str(path), AccessMode.READ)
    for path in write:
        rules.allow_path(str(path), AccessMode.READ_WRITE)
    rules.allow_file(os.devnull, AccessMode.READ_WRITE)
    rules.platform_rule("(allow ipc-posix-sem)")  # for `multiprocessing`
    rules.block_network()
    apply(rules)


def _confine() -> None:
    rules = json.loads(sys.argv.pop())
    read = [Path(name) for name in rules["read"] if os.access(name, os.R_OK)]
    write = [Path(name) for name in rules["write"]]
    if sys.platform == "darwin":
        _confine_by_seatbelt(read, write)
    else:
        _confine_by_landlock(read, write)
    with contextlib.suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
    sys.path.append(rules["our_packages"])
    importlib.invalidate_caches()  # which remember folders that can no longer be listed
    inherited = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), rules["our_packages"]]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, inherited))


if __name__ == "__main__":
    _confine()
    from ptt_env.loading.server import Server

    Server().serve()
