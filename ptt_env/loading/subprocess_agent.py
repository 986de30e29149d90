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

from ptt_env.agent.answers import TIMEOUT, Answers, Fault, Lost, as_probabilities, checked
from ptt_env.agent.memory import sample_games
from ptt_env.agent.origins import digest
from ptt_env.agent.player import Activity, Player
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.loading import limits
from ptt_env.loading.messages import Findings, Loaded, Question, Source
from ptt_env.loading.process import Log, Process
from ptt_env.positions.base import ARRAYS, Positions
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.errors import PttError
from ptt_support.memory import memory_of

_FULL_DISK = 2**20  # bytes left


class _Recent(threading.local):
    def __init__(self) -> None:
        self.agents: dict[int, weakref.ref[SubprocessAgent]] = {}  # by id, the latest last


_recent = _Recent()


class SubprocessAgent(Player):
    """A user's agent that runs in a process of its own, so that it can hang or crash without harm.

    The process starts when it is first needed. A copy of this object starts one of its own.
    """

    def __init__(
        self, source: Source, name: str, load_time: float | None = None, keeps_log: bool = False
    ) -> None:
        """`load_time` is also the limit for `policy`. By default the environment sets both.

        With `keeps_log`, what the agent prints is collected for `take_log`, and not shown.
        """
        self.source = source
        self.name = name
        self.files = (Path(source.code),) if source.code.endswith(".py") else ()
        self.can_restart = source.training is None  # or else it would be trained again
        self.gigabytes = limits.gigabytes()
        self._patience = load_time or limits.seconds_a_move()
        self.load_time = load_time or limits.MOVES_A_LOAD * self._patience
        self._advice = "" if load_time else f"; {limits.TIME_VARIABLE} sets the limit"
        self.copied_to = ""  # a temporary folder, whose name has no place in messages
        self._keeps_log = keeps_log
        self._has_loaded = False
        self._hook_is_untried = False
        self._starts_a_game = False
        self._written: set[Path] = set()  # those of its files that it changes itself
        self._digests: dict[Path, str] = {}  # of the others, as they were when it was packed
        self._packed: dict[str, bytes] | None = None  # its files, for a cluster
        self._process: Process | None = None
        self._log: Log | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None, "_log": None}

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.end.alive

    def memory_used(self) -> int:
        return memory_of(self._process.pid) if self._process and self.is_running else 0

    def load(self) -> None:
        _recent.agents.pop(id(self), None)
        _recent.agents[id(self)] = weakref.ref(self)
        if self.is_running:
            return
        for path, admitted in self._digests.items():
            if digest(path) != admitted:
                raise PttError(f"{path} changed during the run; use --resume to play {self} anew")
        _make_room()
        _recent.agents[id(self)] = weakref.ref(self)
        if self._keeps_log and self._log is None:
            self._log = Log()
        self._process = Process(self.source.folder, self._log, int(self.gigabytes * 2**30))
        loaded: Loaded = self._set_up(("load", self.source))
        if not self._has_loaded:  # or it would forget what it was told since, as by `as_agent`
            self._has_loaded = True
            self.games = loaded.games
            self.exact = loaded.exact
            self.detail = loaded.detail
            self.batched = loaded.batched
            self.facts = loaded.facts
            self._hook_is_untried = loaded.has_game_hook

    def _set_up(self, request: tuple[Any, ...]) -> Any:
        """The reply to a request without which the agent cannot play. Raises `Lost`."""
        assert self._process
        reply = self._process.request(request, self.load_time, "to load")
        if isinstance(reply, Fault):
            self.inspect()
            self.close()
            raise Lost(self._as_its_own(reply))
        return reply

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        if not self._hook_is_untried:
            return
        games = [[_for_sending(position) for position in turns] for turns in sample_games(game)]
        with self.or_error():
            self.load()
            self.has_game_hook = self._set_up(("try_game_hook", games))
        self._hook_is_untried = False
        if self.has_game_hook:
            self.note_memory()

    def begin_game(self) -> None:
        self._starts_a_game = self.has_game_hook  # which goes with the next question

    def close(self) -> None:
        if self._process:
            self._process.end()

    def restart(self) -> None:
        if self.can_restart:
            self.close()

    def inspect(self) -> Activity:
        if not (self._process and self.is_running):
            return Activity()
        try:
            found: Findings = self._process.request(("findings",), self.load_time, "for its files")
        except Lost:
            return Activity()
        self.files = tuple(sorted({*self.files, *map(Path, found.files)}))
        self._written |= set(map(Path, found.written))
        return Activity(tuple(found.uses), found.drew)

    def take_log(self) -> bytes:
        if self._log is None:
            return b""
        if self._process:
            self._process.flush_log()
        return self._log.take().replace(os.fsencode(self.copied_to), b"")

    def pack(self, for_cluster: bool) -> None:
        if not for_cluster:
            unchanging = [path for path in self.files if path not in self._written]
            self._digests = {path: digest(path) for path in unchanging}
            return
        folder = self.source.folder
        inside = [path for path in self.files if path.is_relative_to(folder)]
        self._packed = {path.relative_to(folder).as_posix(): path.read_bytes() for path in inside}

    @contextlib.contextmanager
    def unpacked(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self._packed is not None:
                stack.enter_context(self.in_a_copy(self._packed))
            stack.callback(self.close)
            yield

    def in_a_copy(self, files: dict[str, bytes]) -> tempfile.TemporaryDirectory[str]:
        """Let it run from a temporary folder that holds these files."""
        old = self.source
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        home = Path(folder.name, Path(old.folder).name)  # a package imports itself by this name
        home.mkdir(exist_ok=True)
        for name, content in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
        code = str(home / Path(old.code).name) if old.code.endswith(".py") else old.code
        self.source = old._replace(folder=str(home), path=(str(home), *old.path[1:]), code=code)
        return folder

    def files_in_copy(self) -> dict[str, bytes]:
        """What its folder holds now, by relative paths. Its process is ended first."""
        self.close()
        home = Path(self.source.folder)
        found = (path for path in home.rglob("*") if path.is_file() and not path.is_symlink())
        return {path.relative_to(home).as_posix(): path.read_bytes() for path in found}

    def _answer(
        self, positions: Positions, rng: np.random.Generator, forgiving: bool, move_time: float
    ) -> Answers:
        if move_time:
            return self._request(positions, rng, move_time)
        with self.or_error():
            self.load()
            limit = self._patience
            if self.batched:
                limit += int(limits.SECONDS_A_POSITION * len(positions))
            return self._request(positions, rng, limit)

    @contextlib.contextmanager
    def or_error(self) -> Iterator[None]:
        """Where no referee is, losing its process is an error."""
        try:
            yield
        except Lost as lost:
            advice = self._advice if lost.fault.kind == TIMEOUT else ""
            raise AgentError(f"{self}: {lost.fault.reason}{advice}") from None

    def _request(self, positions: Positions, rng: np.random.Generator, limit: float) -> Answers:
        """Its checked answers, with `limit` seconds for each sign of progress. Raises `Lost`."""
        question = Question(_for_sending(positions), int(rng.integers(2**63)), self._starts_a_game)
        self._starts_a_game = False
        self.load()
        assert self._process
        reply = self._process.request(("move", question), limit, "to move")
        rows = as_probabilities(reply.probabilities, positions.legal.shape, "agent")
        answers = checked(reply._replace(probabilities=rows), positions, positions.legal, "agent")
        charged = {fault: self._as_its_own(fault) for fault in set(answers.faults.values())}
        faults = {row: charged[fault] for row, fault in answers.faults.items()}
        return answers._replace(faults=faults)

    def _as_its_own(self, fault: Fault) -> Fault:
        """The fault to charge the agent with. If the machine is to blame, this raises `OSError`."""
        full = os.strerror(errno.ENOSPC)
        if full in fault.reason:
            for folder in (self.source.folder, tempfile.gettempdir()):
                if shutil.disk_usage(folder).free < _FULL_DISK:
                    raise OSError(errno.ENOSPC, full, folder)
        fault = fault._replace(reason=fault.reason.replace(self.copied_to, ""))
        if "MemoryError" in fault.reason:
            limit = f"an agent may use {self.gigabytes:g} GB, which {limits.MEMORY_VARIABLE} sets"
            return fault._replace(reason=f"{fault.reason}; {limit}")
        return fault


def _for_sending(positions: Positions) -> Positions:
    """The same positions with only their own grids, and with no solutions."""
    used, grid_index = np.unique(positions.grid_index, return_inverse=True)
    sent = Positions(positions.states, GridBatch(positions.game, positions.grids[used]), grid_index)
    for name in ARRAYS:  # or the agent's process would need numba for them
        setattr(sent, name, getattr(positions, name))
    return sent


def _make_room() -> None:
    """End the agents that were asked longest ago, until there is memory for one more."""
    known = (reference() for reference in _recent.agents.values())
    running = [agent for agent in known if agent and agent.is_running]
    _recent.agents = {id(agent): weakref.ref(agent) for agent in running}
    if len(running) < 2:
        return
    most = limits.most_live(statistics.fmean(agent.memory_used() for agent in running))
    for agent in running[: 1 - most]:
        agent.close()
