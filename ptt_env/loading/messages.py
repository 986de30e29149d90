"""What passes between an agent's process and its `SubprocessAgent`."""

import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from ptt_env.positions.base import Positions

HEARTBEAT = 0.02  # seconds between a busy agent's signs of progress
PROGRESS = None  # it has answered one more position
EXCUSED = "excused"  # it is importing or compiling ptt's own code
LOG_MARK = b"\0"  # follows all that it has printed so far


class Question(NamedTuple):
    positions: Positions
    seed: int
    starts_a_game: bool  # if so, the agent is told so first


class Loaded(NamedTuple):
    games: Collection[str]
    exact: bool
    detail: str
    batched: bool
    has_game_hook: bool  # a `begin_game` or a `reset`
    facts: Any  # about its training, if it had any


class Findings(NamedTuple):
    """What an agent has done in its process."""

    files: list[str]  # the user's code and data that it has read, or names in its `files`
    written: list[str]  # those of them that it writes too
    uses: list[str]  # "solver" and "zoo", if it has called on ours
    drew: bool  # from a generator of its own, since this was last asked


class Source(NamedTuple):
    """Where an agent comes from: `member` of a file or module, or a pickled object."""

    folder: str  # its working folder
    path: tuple[str, ...]  # goes first on its import path
    code: str = ""
    member: str = ""
    pickled: bytes = b""
    training: Callable[[Any], tuple[Any, Any]] | None = None  # makes the agent of that, with facts
    confined: bool = False  # whether it is somebody else's code, which then runs from a copy

    @classmethod
    def of_code(cls, code: str, member: str) -> "Source":
        folder = str(Path(code).parent if code.endswith(".py") else Path.cwd())
        return cls(folder, (folder,), code, member)

    @classmethod
    def of_pickle(cls, pickled: bytes) -> "Source":
        path = tuple(str(Path(entry).resolve()) for entry in sys.path)
        return cls(str(Path.cwd()), path, pickled=pickled)
