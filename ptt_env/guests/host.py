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
from ptt_env.arrays import Floats
from ptt_env.errors import AgentError, PttError
from ptt_env.grids.batch import GridBatch
from ptt_env.guests import ERROR, TIMEOUT, Fault, Source
from ptt_env.guests.process import Lost, Process
from ptt_env.positions import Positions

MOST_LIVE = 3  # guest processes for each thread that plays, since each may load torch
STRIKES = 2  # hangs or crashes in one duel, after which its other games are forfeited unplayed
LOG_LIMIT = 2**16

Answers = tuple[Floats, dict[int, Fault], float]  # probabilities, faults by row, seconds


class _Recent(threading.local):
    def __init__(self) -> None:
        self.guests: list[weakref.ref[Guest]] = []


_recent = _Recent()


class Guest(Agent):
    """`policy` raises when the agent fails. `try_policy` tells which positions it failed on."""

    def __init__(
        self,
        source: Source,
        name: str,
        move_time: float | None = None,
        load_time: float | None = None,
    ) -> None:
        self.source, self.name = source, name
        self.move_time, self.load_time = move_time, load_time
        self.digests: dict[Path, str] = {}  # of the files that it was admitted with
        self.out: Fault | None = None  # why it forfeits every game
        self._process: Process | None = None
        self._log: IO[bytes] | None = None
        self._timeouts = self._games = 0
        self.begin_duel(0)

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
            probabilities, faults, _ = self._request(positions, rng, self.load_time)
        except Lost as lost:
            faults = {0: lost.fault}
        if faults:
            raise AgentError(f"{self}: {next(iter(faults.values())).reason}")
        return probabilities

    def begin_duel(self, games: int) -> None:
        """What befalls a guest in one duel has no bearing on the next, but for constant hanging."""
        self.strikes: list[Fault] = []
        self._one_by_one = False
        self._games += games

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        if not (self.out or self._one_by_one):
            try:
                return self._request(positions, rng, self.move_time)
            except Lost:  # asking again, a position at a time, shows which games are at fault
                self._one_by_one = True
        probabilities, faults, seconds = np.zeros(positions.legal.shape), {}, 0.0
        for row in range(len(positions)):
            if self.out or len(self.strikes) >= STRIKES:
                faults[row] = self.out or self.strikes[-1]
                continue
            try:
                answer = self._request(positions.select(np.array([row])), rng, self.move_time)
            except Lost as lost:
                answer = probabilities[:1] * 0, {0: lost.fault}, self._strike(lost.fault)
            probabilities[row], seconds = answer[0][0], seconds + answer[2]
            if answer[1]:
                faults[row] = answer[1][0]
        return probabilities, faults, seconds

    def _strike(self, fault: Fault) -> float:
        """Count a hang or a crash, and return the seconds that it is charged."""
        self.strikes.append(fault)
        self._timeouts += fault.kind == TIMEOUT
        if self._timeouts > max(2 * STRIKES, self._games / 100):
            self.out = Fault(TIMEOUT, f"{fault.reason} so often that it was asked no more")
        return (self.move_time or 0.0) * (fault.kind != ERROR)

    def _request(
        self, positions: Positions, rng: np.random.Generator, limit: float | None
    ) -> Answers:
        used, grid_index = np.unique(positions.grid_index, return_inverse=True)
        grids = GridBatch(positions.odds.grids[used])
        sent = Positions(positions.game, positions.states, grids, grid_index)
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
