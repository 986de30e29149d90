"""What a `SubprocessAgent` sends to its process. What comes back is in `replies`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ptt_env.positions.base import Positions

Load = Callable[[], Any]  # gives the object that a source names
Lend = Callable[[Any, Any], None]  # serves an agent, with facts, until the host says to go on
GO_ON = "go_on"


class Question(NamedTuple):
    positions: Positions
    seed: int
    starts_a_game: bool  # if so, the agent is told so first


class Source(NamedTuple):
    """Where an agent comes from: `member` of a file or module, or a pickled object."""

    folder: str  # its working folder
    path: tuple[str, ...]  # goes first on its import path
    code: str = ""
    member: str = ""
    pickled: bytes = b""
    training: Callable[[Load, Lend], tuple[Any, Any]] | None = None  # gives an agent, and facts
    confined: bool = False  # whether it is somebody else's code, which then runs from a copy

    @classmethod
    def of_code(cls, code: str, member: str) -> "Source":
        folder = str(Path(code).parent if code.endswith(".py") else Path.cwd())
        return cls(folder, (folder,), code, member)

    @classmethod
    def of_pickle(cls, pickled: bytes) -> "Source":
        path = tuple(str(Path(entry).resolve()) for entry in sys.path)
        return cls(str(Path.cwd()), path, pickled=pickled)
