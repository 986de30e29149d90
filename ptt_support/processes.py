"""Starting child processes, and ending them with all that they started.

Run as a program, this is the watchdog that ends a process once its parent is gone.
"""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

# We run a process a core, so a library's own threads would only wait for each other.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start_apart(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start it in a process group of its own, which the terminal's Ctrl-C does not reach."""
    if sys.platform == "win32":
        return subprocess.Popen(
            command, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options
        )
    return subprocess.Popen(command, start_new_session=True, **options)


def start_watchdog(pid: int) -> subprocess.Popen[bytes]:
    """It waits for its input to close, which happens however this process ends.

    The watched process cannot do that itself, since code that is stuck in C stops all its threads.
    """
    command = [sys.executable, "-P", __file__, str(pid)]
    if sys.platform != "win32":  # a shell can wait in a tenth of the memory
        command = ["/bin/sh", "-c", 'read line; exec "$@"', "sh", *command]
    silent = subprocess.DEVNULL
    return start_apart(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent)


def end_family(pid: int) -> None:
    """Kill a process that `start_apart` started, its descendants, and the rest of its group."""
    import psutil

    family = []
    with contextlib.suppress(psutil.Error, PermissionError):  # a confined process cannot list them
        head = psutil.Process(pid)
        family = head.children(recursive=True)
        if sys.platform == "win32":  # which has no groups
            family.append(head)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def seconds_without_a_core(pid: int) -> float:
    """How long a process has been ready to run while others ran; 0 if the system does not say."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_bytes().split()[1]) / 1e9
    except (OSError, IndexError, ValueError):
        return 0.0


def most_open_files() -> int:
    if sys.platform == "win32":
        return 8192  # the C runtime's limit
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if limit > 0 else sys.maxsize


if __name__ == "__main__":
    sys.stdin.read()
    end_family(int(sys.argv[1]))
