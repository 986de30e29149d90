"""A user's agent, as seen from outside its process."""

import contextlib
import errno
import os
import shutil
import statistics
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.agent.answers import TIMEOUT, Answers, Fault, as_probabilities, checked
from ptt_env.agent.base import Agent
from ptt_env.agent.origins import digest
from ptt_env.errors import AgentError
from ptt_env.loading import limits
from ptt_env.loading.messages import Findings, Question, Source
from ptt_env.loading.process import Log, Lost, Process
from ptt_env.positions.base import ARRAYS, Positions
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.memory import memory_of

_FULL_DISK = 2**20  # bytes left


class _Recent(threading.local):
    def __init__(self) -> None:
        self.guests: dict[int, weakref.ref[SubprocessAgent]] = {}  # by id, the latest last


_recent = _Recent()


class SubprocessAgent(Agent):
    """Carries calls to the agent and back."""

    is_shipped = remembers = may_be_copied = False
    may_be_declared_exact = True

    def __init__(self, source: Source, name: str, load_time: float | None = None) -> None:
        """`load_time` is also the limit for `policy`. By default the environment sets both."""
        self.source, self.name, self.gigabytes = source, name, limits.gigabytes()
        self._patience = load_time or limits.seconds_a_move()
        self.load_time = load_time or limits.MOVES_A_LOAD * self._patience
        self._advice = "" if load_time else f"; {limits.TIME_VARIABLE} sets the limit"
        self.digests: dict[Path, str] = {}  # of the files that it was admitted with
        self.move_time: float | None = None  # a referee's limit, under which a hang raises `Lost`
        self.copied_to = ""  # a temporary folder, whose name has no place in messages
        self._starts_a_game = self._has_loaded = False
        self._process: Process | None = None
        self._log: Log | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None, "_log": None}

    @property
    def guest(self) -> "SubprocessAgent":
        return self

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.end.alive

    @property
    def memory(self) -> int:
        return memory_of(self._process.pid) if self._process and self.is_running else 0

    def load(self) -> None:
        """Start its process, if that is not running. Raises `Lost`."""
        _recent.guests.pop(id(self), None)
        _recent.guests[id(self)] = weakref.ref(self)
        if self.is_running:
            return
        for path, admitted in self.digests.items():
            if digest(path) != admitted:
                raise PttError(f"{path} changed during the run; use --resume to play {self} anew")
        _make_room()
        _recent.guests[id(self)] = weakref.ref(self)
        self._process = Process(self.source.folder, self._log, int(self.gigabytes * 2**30))
        reply = self._process.request(("load", self.source), self.load_time, "to load")
        if isinstance(reply, Fault):
            self.close()
            raise Lost(self._as_its_own(reply))
        if not self._has_loaded:  # or it would forget what it was told since, as by `as_agent`
            self.games, self.exact, self.detail, self.batched, self.remembers = reply[:-1]
            self._has_loaded, self.facts = True, reply.facts

    def begin_game(self) -> None:
        self._starts_a_game = True  # which goes with the next question

    def close(self) -> None:
        if self._process:
            self._process.end()

    def inspect(self) -> Findings:
        """What it has done so far. The code and data that it has read are added to `files`."""
        found = Findings([], [], [], False)
        if self._process and self.is_running:
            with contextlib.suppress(Lost):
                found = self._process.request(("findings",), self.load_time, "to list its files")
        code = [self.source.code] if self.source.code.endswith(".py") else []
        self.files = tuple(sorted({*self.files, *map(Path, code + found.files)}))
        return found

    def keep_log(self) -> None:
        """Collect what the agent prints, for `take_log`."""
        self._log = Log()

    def take_log(self) -> bytes:
        if self._log is None:
            return b""
        if self._process:
            self._process.flush_log()
        return self._log.take()

    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        return self.try_policy(positions, rng).require(str(self)).probabilities

    def try_policy(self, positions: Positions, rng: np.random.Generator) -> Answers:
        if self.move_time:
            return self._request(positions, rng, self.move_time)
        with self.or_error():
            self.load()
            limit = self._patience + self.batched * int(limits.SECONDS_A_POSITION * len(positions))
            return self._request(positions, rng, limit)

    @contextlib.contextmanager
    def or_error(self) -> Iterator[None]:
        """Where no referee is, losing its process is an error."""
        try:
            yield
        except Lost as lost:
            advice = self._advice * (lost.fault.kind == TIMEOUT)
            raise AgentError(f"{self}: {lost.fault.reason}{advice}") from None

    def _request(self, positions: Positions, rng: np.random.Generator, limit: float) -> Answers:
        """Its checked answers, with `limit` seconds for each sign of progress. Raises `Lost`."""
        used, grid_index = np.unique(positions.grid_index, return_inverse=True)
        grids = GridBatch(positions.game, positions.grids[used])
        sent = Positions(positions.states, grids, grid_index)
        for name in ARRAYS:  # or the guest would need numba for them
            setattr(sent, name, getattr(positions, name))
        question = Question(sent, int(rng.integers(2**63)), self._starts_a_game)
        self._starts_a_game = False
        self.load()
        assert self._process
        reply = self._process.request(("move", question), limit, "to move")
        rows = as_probabilities(reply.probabilities, positions.legal.shape, "agent")
        answers = checked(reply._replace(probabilities=rows), positions, positions.legal, "agent")
        charged = {fault: self._as_its_own(fault) for fault in set(answers.faults.values())}
        return answers._replace(faults={row: charged[f] for row, f in answers.faults.items()})

    def _code_mark(self) -> str:
        return ""  # its code is among its files

    def _as_its_own(self, fault: Fault) -> Fault:
        """The fault to charge the agent with. If the machine is to blame, this raises `OSError`."""
        if (full := os.strerror(errno.ENOSPC)) in fault.reason:
            for folder in (self.source.folder, tempfile.gettempdir()):
                if shutil.disk_usage(folder).free < _FULL_DISK:
                    raise OSError(errno.ENOSPC, full, folder)
        fault = fault._replace(reason=fault.reason.replace(self.copied_to, ""))
        if "MemoryError" in fault.reason:
            limit = f"an agent may use {self.gigabytes:g} GB, which {limits.MEMORY_VARIABLE} sets"
            return fault._replace(reason=f"{fault.reason}; {limit}")
        return fault


def _make_room() -> None:
    """End the guests that were asked longest ago, until there is memory for one more."""
    live = [guest for ref in _recent.guests.values() if (guest := ref()) and guest.is_running]
    _recent.guests = {id(guest): weakref.ref(guest) for guest in live}
    if len(live) > 1:
        for guest in live[: 1 - limits.most_live(statistics.fmean(g.memory for g in live))]:
            guest.close()
