"""What passes between a guest's process and its host."""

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
