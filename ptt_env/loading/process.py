"""One running `server`, and a way to wait for it that gives up."""

import contextlib
import io
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import weakref
from typing import IO, Any

from ptt_env.agent.answers import ERROR, TIMEOUT, Fault, Lost
from ptt_env.loading.messages import EXCUSED, HEARTBEAT, LOG_MARK, PROGRESS
from ptt_support.commands import printable
from ptt_support.processes import (
    ONE_THREAD,
    end_family,
    seconds_without_a_core,
    start_apart,
    start_watchdog,
)

LOG_LIMIT = 2**20

_ENDED = object()
_SECONDS_TO_START = 300  # for our own imports, and again for our own compiling
_SLICE = 2.5 * HEARTBEAT
_MOST_SLOWDOWN = 10  # that is put down to a busy machine, which the agent itself may have made busy


class Log:
    """What an agent prints. It is kept in memory, and all beyond the limit is dropped."""

    def __init__(self) -> None:
        self._text, self.marked = bytearray(), threading.Event()

    def fill_from(self, pipe: io.BufferedReader) -> None:
        with pipe:
            while chunk := pipe.read1():
                self._text += chunk.replace(LOG_MARK, b"")[: max(LOG_LIMIT - len(self._text), 0)]
                if LOG_MARK in chunk:
                    self.marked.set()

    def take(self) -> bytes:
        text = bytes(self._text)
        del self._text[: len(text)]
        return text


def log_as_text(printed: bytes, limit: int) -> str:
    text = printed[:limit].decode(errors="replace").replace("\r\n", "\n")
    return printable(text, lines=True) + "\n[cut]\n" * (len(printed) >= limit)


class Process:
    def __init__(self, folder: str, log: Log | None, memory: int) -> None:
        """Raises `OSError` if it does not start, since that is no fault of the agent."""
        # -P keeps the folder off the path until ptt is imported; -B leaves no stale bytecode.
        command = [sys.executable, "-P", "-B", "-u", "-m", "ptt_env.loading.server"]
        fixed = {"PYTHONHASHSEED": "0"} | ({"PYTHONIOENCODING": "utf-8"} if log else {})
        self._popen = popen = start_apart(
            command,
            cwd=folder,
            env=ONE_THREAD | dict(os.environ) | fixed,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if log else None,
        )
        self.pid, self._log, self._family = popen.pid, log, [popen]
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads = [_in_background(_listen, popen.stdout, self._replies)]
        self._threads += [_in_background(log.fill_from, popen.stderr)] if log else []
        self.end = weakref.finalize(self, _end, self._family)
        self._family.append(start_watchdog(popen.pid))
        _running.add(self)
        try:
            # On Windows, a virtual environment's Python is only a launcher of the real one.
            self.pid = self.request(("start", memory), _SECONDS_TO_START, "to start")
        except Lost as lost:
            raise ChildProcessError(f"no agent can be run here: {lost.fault.reason}") from None

    def request(self, message: tuple[Any, ...], limit: float, doing: str) -> Any:
        """The reply. The limit starts again with each sign of progress."""
        assert self._popen.stdin
        try:
            with contextlib.suppress(OSError):  # if it has died, its replies say so
                self._popen.stdin.write(pickle.dumps(message))
                self._popen.stdin.flush()
            while (reply := self._next_reply(limit + 2 * HEARTBEAT)) is PROGRESS:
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
            raise Lost(Fault(ERROR, f"its process {how} when asked {doing}"), status < 0)
        return reply

    def _next_reply(self, limit: float) -> Any:
        """Only the agent's own time counts: not ours, nor a busy or suspended machine's."""
        spent = excused = queued = 0.0
        queued_before = None
        while max(spent - queued, spent / _MOST_SLOWDOWN) < limit:
            began = time.monotonic()
            try:
                reply = self._replies.get(timeout=_SLICE)
            except queue.Empty:
                spent += _SLICE
                so_far = seconds_without_a_core(self.pid)
                queued_before = so_far if queued_before is None else queued_before
                queued = so_far - queued_before
                continue
            if reply != EXCUSED:
                return reply
            excused += time.monotonic() - began
            if excused > _SECONDS_TO_START:
                break
        raise queue.Empty

    def flush_log(self) -> None:
        """Wait until all that it has printed has arrived."""
        assert self._log
        self._log.marked.clear()
        with contextlib.suppress(Lost):
            if self.end.alive:
                self.request(("mark_log",), 10, "for its output")
                self._log.marked.wait(10)
                return
        self._threads[-1].join(1)

    def disown(self) -> None:
        """In a forked child, let go of the pipes, and leave the process to the parent."""
        self.end.detach()
        _disowned.append(self)  # closing a pipe would wait for a thread that the child lacks
        with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            for each in self._family:
                if each.stdin and not each.stdin.closed:
                    os.dup2(nothing.fileno(), each.stdin.fileno(), inheritable=False)


_running: weakref.WeakSet[Process] = weakref.WeakSet()
_disowned: list[Process] = []


def _disown_all() -> None:
    while _running:
        _running.pop().disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


def _in_background(function: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _listen(pipe: IO[bytes], replies: queue.SimpleQueue[Any]) -> None:
    with contextlib.suppress(Exception), pipe:
        while True:
            replies.put(pickle.load(pipe))
    replies.put(_ENDED)


def _end(family: list[subprocess.Popen[bytes]]) -> None:
    """The server with all that it started, and then its watchdog."""
    end_family(family[0].pid)
    for popen in family:
        popen.kill()
        popen.wait()
        assert popen.stdin
        with contextlib.suppress(OSError):
            popen.stdin.close()
