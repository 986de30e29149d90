"""An exception in a user's code, told on one line with the place in that code."""

import traceback
from pathlib import Path

from ptt_env.agent.answers import ERROR, ILLEGAL, Fault
from ptt_env.agent.origins import is_users_file
from ptt_env.errors import IllegalMove
from ptt_support.commands import printable
from ptt_support.errors import describe

_NO_INPUT = "EOF when reading a line"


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
    return text


def failed_line(error: BaseException) -> str:
    """The user's code at that place."""
    if isinstance(error, SyntaxError):
        line = error.text
    else:
        frame = _users_frame(error)
        line = frame.line if frame else ""
    return printable((line or "").strip()[:200])


def _users_frame(error: BaseException) -> traceback.FrameSummary | None:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users_file(f.filename)]
    # Compiled libraries name sources that are not here, such as numpy/random/_generator.pyx.
    on_disk = [frame for frame in frames if Path(frame.filename).is_absolute()]
    return next(reversed(on_disk or frames), None)
