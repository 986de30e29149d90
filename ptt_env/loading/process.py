"""One running `server`, and a way to wait for it that gives up."""

import contextlib
import io
import json
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

from ptt_env.agent.answers import ERROR, TIMEOUT, Fault, Lost
from ptt_env.loading.replies import (
    EXCUSED,
    HEADER,
    HEARTBEAT,
    LOG_MARK,
    MOST_BYTES,
    PROGRESS,
    REPLY,
    read_number,
)
from ptt_support.commands import printable
from ptt_support.processes import (
    ONE_THREAD,
    end_family,
    seconds_without_a_core,
    start_apart,
    start_watchdog,
)

LOG_LIMIT = 2**20

Read = TypeVar("Read")

_ENDED = b"ended"
_GARBLED = b"garbled"
_MOST_WAITING = 1000  # signs of progress that nobody has looked at
_SECONDS_TO_START = 300  # for our own imports, and again for our own compiling
_SLICE = 2.5 * HEARTBEAT
_MOST_SLOWDOWN = 10  # that is put down to a busy machine, which the agent itself may have made busy


class Log:
    """What an agent prints. It is kept in memory, and all beyond the limit is dropped.

    A `file` gets all of it, as it comes.
    """

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._text = bytearray()
        self.marked = threading.Event()

    def fill_from(self, pipe: io.BufferedReader) -> None:
        with pipe:
            while chunk := pipe.read1():
                room = max(LOG_LIMIT - len(self._text), 0)
                text = chunk.replace(LOG_MARK, b"")
                self._text += text[:room]
                if self._file and text:
                    # Even on a full disk the pipe must be read, or the process would hang.
                    with contextlib.suppress(OSError), self._file.open("ab") as file:
                        file.write(text)
                if LOG_MARK in chunk:
                    self.marked.set()

    def take(self) -> bytes:
        text = bytes(self._text)
        del self._text[: len(text)]
        return text


def log_as_text(printed: bytes, limit: int) -> str:
    text = printed[:limit].decode(errors="replace").replace("\r\n", "\n")
    if len(printed) >= limit:
        text += "\n[cut]\n"
    return printable(text, lines=True)


class _Message(NamedTuple):
    kind: bytes
    text: bytes = b""
    array: bytes = b""


class _Inbox:
    """What a process has sent. It takes one reply for each request, and of a limited size."""

    def __init__(self) -> None:
        self.messages: queue.SimpleQueue[_Message] = queue.SimpleQueue()
        self.room = -1  # bytes for the next reply

    def fill_from(self, pipe: IO[bytes]) -> None:
        with pipe:
            while True:
                message = self._read(pipe)
                is_last = message.kind in (_ENDED, _GARBLED)
                if is_last or message.kind == REPLY or self.messages.qsize() < _MOST_WAITING:
                    self.messages.put(message)
                if is_last:
                    return

    def _read(self, pipe: IO[bytes]) -> _Message:
        header = pipe.read(HEADER.size)
        if len(header) < HEADER.size:
            return _Message(_ENDED)
        kind, text_size, array_size = HEADER.unpack(header)
        if kind in (PROGRESS, EXCUSED):
            return _Message(kind)
        if kind != REPLY or text_size + array_size > self.room:
            return _Message(_GARBLED)
        self.room = -1
        text = pipe.read(text_size)
        array = pipe.read(array_size)
        if len(text) + len(array) < text_size + array_size:
            return _Message(_ENDED)
        return _Message(kind, text, array)


class Process:
    def __init__(
        self,
        arguments: list[str],
        variables: dict[str, str],
        folder: str,
        log: Log | None,
        memory: int,
    ) -> None:
        """Start Python with these arguments and environment variables.

        Raises `OSError` if it does not start, since that is no fault of the agent.
        """
        # -P keeps the folder off the path until ptt is imported; -B leaves no stale bytecode.
        command = [sys.executable, "-P", "-B", "-u", *arguments]
        variables = ONE_THREAD | variables | {"PYTHONHASHSEED": "0"}
        if log:
            variables["PYTHONIOENCODING"] = "utf-8"
        popen = start_apart(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if log else None,
        )
        self.pid = popen.pid
        self._popen = popen
        self._log = log
        self._family = [popen]
        self._inbox = _Inbox()
        _in_background(self._inbox.fill_from, popen.stdout)
        self._log_reader = _in_background(log.fill_from, popen.stderr) if log else None
        self.end = weakref.finalize(self, _end, self._family)
        self._family.append(start_watchdog(popen.pid))
        _running.add(self)
        try:
            # On Windows, a virtual environment's Python is only a launcher of the real one.
            self.pid = self.request(("start", memory), read_number, _SECONDS_TO_START, "to start")
        except Lost as lost:
            raise ChildProcessError(f"no agent can be run here: {self._why(lost)}") from None

    def _why(self, lost: Lost) -> str:
        """The last line that it printed, which names the exception, or else how it was lost."""
        if not self._log:
            return lost.fault.reason
        self.flush_log()
        printed = log_as_text(self._log.take(), LOG_LIMIT).strip()
        return printed.splitlines()[-1] if printed else lost.fault.reason

    def request(
        self,
        message: tuple[Any, ...],
        read: Callable[[Any, bytes], Read],
        limit: float,
        doing: str,
        most_bytes: int = MOST_BYTES,
        positions: int = 0,
    ) -> Read:
        """The reply, as `read` gives it. The limit starts again with each of the `positions`."""
        assert self._popen.stdin
        self._inbox.room = most_bytes
        try:
            with contextlib.suppress(OSError):  # if it has died, its replies say so
                pickle.dump(message, self._popen.stdin, protocol=5)  # which copies no array
                self._popen.stdin.flush()
            for _ in range(positions + 1):  # any further sign of progress is taken for nonsense
                reply = self._next_message(limit + 2 * HEARTBEAT)
                if reply.kind != PROGRESS:
                    break
        except queue.Empty:
            self.end()
            raise Lost(Fault(TIMEOUT, f"it took more than {limit:g} s {doing}")) from None
        except BaseException:  # a late reply would be taken for that of the next request
            self.end()
            raise
        if reply.kind == _ENDED:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(1)
            self.end()
            status = self._popen.returncode
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise Lost(Fault(ERROR, f"its process {how} when asked {doing}"), status < 0)
        try:
            return read(json.loads(reply.text), reply.array)
        except Exception:  # a garbled message has no text, so it ends here too
            self.end()
            raise Lost(Fault(ERROR, f"its process sent nonsense when asked {doing}")) from None

    def _next_message(self, limit: float) -> _Message:
        """Only the agent's own time counts: not ours, nor a busy or suspended machine's."""
        spent = 0.0
        excused = 0.0
        queued = 0.0  # while it waited for a core
        queued_before = None
        while max(spent - queued, spent / _MOST_SLOWDOWN) < limit:
            began = time.monotonic()
            try:
                message = self._inbox.messages.get(timeout=_SLICE)
            except queue.Empty:
                spent += _SLICE
                so_far = seconds_without_a_core(self.pid)
                if queued_before is None:
                    queued_before = so_far
                queued = so_far - queued_before
                continue
            if message.kind != EXCUSED:
                return message
            excused += time.monotonic() - began
            if excused > _SECONDS_TO_START:
                break
        raise queue.Empty

    def flush_log(self) -> None:
        """Wait until all that it has printed has arrived."""
        assert self._log
        assert self._log_reader
        self._log.marked.clear()
        with contextlib.suppress(Lost):
            if self.end.alive:
                self.request(("mark_log",), read_number, 10, "for its output")
                self._log.marked.wait(10)
                return
        self._log_reader.join(1)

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


def _end(family: list[subprocess.Popen[bytes]]) -> None:
    """The server with all that it started, and then its watchdog."""
    end_family(family[0].pid)
    for popen in family:
        popen.kill()
        popen.wait()
        assert popen.stdin
        with contextlib.suppress(OSError):
            popen.stdin.close()
