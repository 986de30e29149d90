"""How a command speaks to its user about anything but results."""

import contextlib
import io
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator

from ptt_support import first_run
from ptt_support.errors import PttError, describe, one_line
from ptt_support.storage import Unwritten, collecting_unwritten

INTERRUPTED = 128 + signal.SIGINT  # the shell's exit statuses
TERMINATED = 128 + signal.SIGTERM
_HUGE_WORD = re.compile(r"(\S{60})\S{400,}(\S{20})")  # longer than any real path


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which stops a command as Ctrl-C does."""


@contextlib.contextmanager
def command() -> Iterator[None]:
    """Decorates a `main`. A user's mistake becomes one line and exit status 2.

    So does each result that could not be written, once the command has done all else.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    first_run.tell_by(lambda: note(first_run.NOTICE))
    unwritten: Unwritten = {}
    try:
        with warnings.catch_warnings(), collecting_unwritten(unwritten), _tidying_on_sigterm():
            warnings.showwarning = lambda message, *_: note(f"warning: {message}")
            yield
        sys.stdout.flush()
    except _Terminated:
        raise SystemExit(TERMINATED) from None
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    except BrokenPipeError:  # as in `ptt agents | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except (PttError, OSError) as error:
        note("error: " + _HUGE_WORD.sub(r"\1…\2", one_line(str(error))))
        raise SystemExit(2) from None
    except MemoryError as error:
        note(f"error: there is not enough memory for this ({describe(error)})")
        raise SystemExit(2) from None
    finally:
        first_run.tell_by()
        for message in unwritten.values():
            note(f"error: {message}")
    if unwritten:
        raise SystemExit(2)


@contextlib.contextmanager
def _tidying_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python on the spot, which leaves temporary files behind."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # so that a second one does end it at once
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(printable(text, lines=True), file=sys.stderr, flush=True)


def printable(text: str, lines: bool = False) -> str:
    """Somebody else's text, with `?` for whatever would steer a terminal or cannot be encoded."""
    kept = "\n\t" if lines else ""
    return "".join(letter if letter.isprintable() or letter in kept else "?" for letter in text)
