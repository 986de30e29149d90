"""An exception in a user's code, told on one line with the place in that code."""

import errno
import os
import socket
import traceback
from pathlib import Path

from ptt_env.agent.answers import ERROR, ILLEGAL, Fault
from ptt_env.agent.origins import is_users_file
from ptt_env.errors import IllegalMove
from ptt_support.commands import printable
from ptt_support.errors import describe

CONFINED_VARIABLE = "PTT_CONFINED"  # set in the process of somebody else's code
_NO_INPUT = "EOF when reading a line"
_NOT_UTF_8 = "cannot contain null bytes"  # what Python says of a file in UTF-16


def fault_of(error: BaseException) -> Fault:
    kind = ILLEGAL if isinstance(error, IllegalMove) else ERROR
    return Fault(kind, printable(explain(error)), failed_line(error))


def explain(error: BaseException) -> str:
    """An exception on one line, with the innermost place in the user's own code."""
    text = f"it called exit({error.code!r})" if isinstance(error, SystemExit) else describe(error)
    frame = _users_frame(error)
    if frame:
        text += f" ({Path(frame.filename).name}, line {frame.lineno})"
    if str(error).startswith(_NO_INPUT):
        text += "; an agent cannot use input()"
    if _NOT_UTF_8 in str(error):
        text += "; save the file as UTF-8"
    if CONFINED_VARIABLE in os.environ:
        text += _rule_that_refused(error)
    return text


def _rule_that_refused(error: BaseException) -> str:
    """A clause for the rule of confinement that caused this error, if one did."""
    for cause in _chain_of(error):
        number = cause.errno if isinstance(cause, OSError) else None
        if isinstance(cause, socket.gaierror) or number == errno.ENETUNREACH:
            return "; submitted code may not use the network"
        if number == errno.EACCES:
            return "; submitted code may use only its own files, and tempfile's folder"
        if number == errno.EPERM:
            return "; submitted code may not reach other programs, or their files"
        if number == errno.EFBIG:
            return "; submitted code may not write so large a file"
    return ""


def _chain_of(error: BaseException | None) -> list[BaseException]:
    """An exception and its causes, since libraries wrap the system's errors in their own."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def failed_line(error: BaseException) -> str:
    """The user's code at that place."""
    if isinstance(error, SyntaxError):
        line = error.text
    else:
        frame = _users_frame(error)
        line = frame.line if frame else ""
    return printable((line or "").strip()[:200])


def _users_frame(error: BaseException) -> traceback.FrameSummary | None:
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if is_users_file(frame.filename)]
    # Compiled libraries name sources that are not here, such as numpy/random/_generator.pyx.
    on_disk = [frame for frame in frames if Path(frame.filename).is_absolute()]
    return next(reversed(on_disk or frames), None)
