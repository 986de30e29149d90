"""Users' agents, each in a process of its own so that it can hang or crash without harm.

This lives in `ptt_env` so that the process never imports `agents`, `evaluate` or `train`, which
leaves those names to the user's own files. A guest is trusted code: this is no sandbox.
"""

from pathlib import Path
from typing import NamedTuple

ILLEGAL, ERROR, TIMEOUT = KINDS = ("illegal", "errors", "timeouts")
HEARTBEAT = 0.02  # seconds between a busy guest's signs of progress


class Fault(NamedTuple):
    """Why an agent forfeits a game."""

    kind: str
    reason: str


class Source(NamedTuple):
    """Where a guest's agent comes from: `member` of a file or module, or a pickled object."""

    folder: str  # its working folder
    path: tuple[str, ...]  # goes first on its import path
    code: str = ""
    member: str = ""
    pickled: bytes = b""

    @classmethod
    def of_code(cls, code: str, member: str) -> "Source":
        folder = str(Path(code).parent if code.endswith(".py") else Path.cwd())
        return cls(folder, (folder,), code, member)
