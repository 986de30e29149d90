"""A user's agent, as seen from outside its process."""

import contextlib
import hashlib
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO, Any

import numpy as np

from ptt_env.agent import Agent
from ptt_env.errors import AgentError
from ptt_env.guests.messages import Fault, Source
from ptt_env.guests.process import Lost, Process
from ptt_env.positions import Positions
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.errors import PttError

MOST_LIVE = 3  # guest processes for each thread that plays, since each may load torch
LOG_LIMIT = 2**16

Answers = tuple[Floats, dict[int, Fault], float]  # probabilities, faults by row, seconds


class _Recent(threading.local):
    def __init__(self) -> None:
        self.guests: list[weakref.ref[Guest]] = []


_recent = _Recent()


class Guest(Agent):
    """Carries calls to the agent. `policy` raises when it fails; `request` tells where."""

    def __init__(self, source: Source, name: str, load_time: float | None = None) -> None:
        self.source, self.name, self.load_time = source, name, load_time
        self.digests: dict[Path, str] = {}  # of the files that it was admitted with
        self._process: Process | None = None
        self._log: IO[bytes] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None, "_log": None}

    def load(self) -> None:
        """Start its process, if that is not running. Raises `Lost`."""
        others = [ref for ref in _recent.guests if ref() not in (None, self)]
        _recent.guests = [*others[1 - MOST_LIVE :], weakref.ref(self)]
        for stale in filter(None, (ref() for ref in others[: 1 - MOST_LIVE])):
            stale.close()
        if self._process and self._process.end.alive:
            return
        for path, admitted in self.digests.items():
            if digest(path) != admitted:
                raise PttError(f"{path} changed during the run; use --resume to play {self} anew")
        self._process = Process(self.source.folder, self._log)
        reply = self._process.request(("load", self.source), self.load_time, "to load")
        if isinstance(reply, Fault):
            self.close()
            raise Lost(reply)
        self.games, self.exact, self.detail = reply

    def close(self) -> None:
        if self._process:
            self._process.end()

    def find_files(self) -> None:
        """Set `files` to the code and data that the agent has read."""
        found = [self.source.code] if self.source.code.endswith(".py") else []
        if self._process and self._process.end.alive:
            with contextlib.suppress(Lost):
                found += self._process.request(("files",), self.load_time, "to list its files")
        self.files = tuple(sorted({*self.files, *map(Path, found)}))

    def keep_log(self) -> None:
        """Collect what the agent prints, for `take_log`."""
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._log.close)

    def take_log(self) -> bytes:
        assert self._log
        self._log.seek(0)
        text = self._log.read(LOG_LIMIT)
        self._log.truncate(0)
        return text + b"\n[cut]\n" * (len(text) == LOG_LIMIT)

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        try:
            probabilities, faults, _ = self.request(positions, rng, self.load_time)
        except Lost as lost:
            faults = {0: lost.fault}
        if faults:
            raise AgentError(f"{self}: {next(iter(faults.values())).reason}")
        return probabilities

    def request(
        self, positions: Positions, rng: np.random.Generator, limit: float | None
    ) -> Answers:
        """Its answers, with `limit` seconds for each sign of progress. Raises `Lost`."""
        used, grid_index = np.unique(positions.grid_index, return_inverse=True)
        grids = GridBatch(positions.game, positions.grids[used])
        sent = Positions(positions.states, grids, grid_index)
        for name in ("board", "legal", "observation"):  # or the guest would need numba for them
            setattr(sent, name, getattr(positions, name))
        seed = int(rng.integers(2**63))
        self.load()
        assert self._process
        return self._process.request(("move", sent, seed), limit, "to move")  # type: ignore[no-any-return]


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def start_guest(source: Source, name: str) -> Guest:
    """A guest without time limits, which has loaded."""
    guest = Guest(source, name)
    try:
        guest.load()
    except Lost as lost:
        raise PttError(f"{name}: {lost.fault.reason}") from None
    guest.find_files()
    return guest
