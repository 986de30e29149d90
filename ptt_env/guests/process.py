"""One running `server`, and a way to wait for it that gives up."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from typing import IO, Any

from ptt_env.guests.messages import ERROR, HEARTBEAT, TIMEOUT, Fault
from ptt_support.processes import ONE_THREAD

_ENDED = object()


class Lost(Exception):
    """The process hung or died. It is now ended."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Process:
    def __init__(self, folder: str, log: IO[bytes] | None) -> None:
        # -P keeps the folder off the path until ptt is imported; -B leaves no stale bytecode.
        command = [sys.executable, "-P", "-B", "-u", "-m", "ptt_env.guests.server"]
        self._popen = popen = subprocess.Popen(
            command,
            cwd=folder,
            env=ONE_THREAD | dict(os.environ) | {"PYTHONHASHSEED": "0"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl-C is for the host, and must not count as a crash
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(popen.stdout, self._replies), daemon=True).start()
        self.end = weakref.finalize(self, _end, popen)

    def request(self, message: Any, limit: float | None, doing: str) -> Any:
        """The reply. The limit starts again with each sign of progress."""
        assert self._popen.stdin
        try:
            with contextlib.suppress(OSError):  # if it has died, its replies say so
                self._popen.stdin.write(pickle.dumps(message))
                self._popen.stdin.flush()
            while (reply := self._replies.get(timeout=limit and limit + 2 * HEARTBEAT)) is None:
                pass
        except queue.Empty:
            self.end()
            raise Lost(Fault(TIMEOUT, f"it took more than {limit:g} s {doing}")) from None
        except BaseException:  # a late reply would be taken for that of the next request
            self.end()
            raise
        if reply is _ENDED:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(1)
            self.end()
            status = self._popen.returncode
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise Lost(Fault(ERROR, f"its process {how} when asked {doing}"))
        return reply


def _listen(pipe: IO[bytes], replies: queue.SimpleQueue[Any]) -> None:
    with contextlib.suppress(Exception), pipe:
        while True:
            replies.put(pickle.load(pipe))
    replies.put(_ENDED)


def _end(popen: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32" and popen.returncode is None:
        with contextlib.suppress(OSError):
            os.killpg(popen.pid, signal.SIGKILL)  # with any processes that the agent started
    popen.kill()
    popen.wait()
    assert popen.stdin
    with contextlib.suppress(OSError):
        popen.stdin.close()
