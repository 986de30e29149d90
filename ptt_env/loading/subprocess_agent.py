"""A user's agent, as seen from outside its process."""

import contextlib
import errno
import functools
import hashlib
import os
import re
import shutil
import statistics
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.agent.answers import TIMEOUT, Answers, Fault, Lost, checked
from ptt_env.agent.memory import MOST_REPLAYS, sample_games
from ptt_env.agent.origins import digest
from ptt_env.agent.player import Activity, Player
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.loading import limits, replies
from ptt_env.loading.confinement import confined_start
from ptt_env.loading.copies import Copy, folder_for_copies
from ptt_env.loading.messages import GO_ON, Question, Source
from ptt_env.loading.process import Log, Process, Read
from ptt_env.positions.base import Positions
from ptt_support.errors import PttError
from ptt_support.memory import memory_of

_FULL_DISK = 2**20  # bytes left
_NOT_FOUND = re.compile("FileNotFoundError|ModuleNotFoundError")


class _Recent(threading.local):
    def __init__(self) -> None:
        self.agents: dict[int, weakref.ref[SubprocessAgent]] = {}  # by id, the latest last


_recent = _Recent()


class SubprocessAgent(Player):
    """A user's agent that runs in a process of its own, so that it can hang or crash without harm.

    The process starts when it is first needed. A copy of this object starts one of its own.
    """

    def __init__(
        self,
        source: Source,
        name: str,
        load_time: float | None = None,
        keeps_log: bool = False,
        copy: Copy | None = None,
    ) -> None:
        """`load_time` is also the limit for `policy`. By default the environment sets both.

        With `keeps_log`, what the agent prints is collected for `take_log`, and not shown.
        `copy` is the one that `source` lies in, which a confined source needs.
        """
        self.source = source
        self.name = name
        self.files = (Path(source.code),) if source.code.endswith(".py") else ()
        self.can_restart = source.training is None  # or else it would be trained again
        self.gigabytes = limits.gigabytes()
        self._patience = load_time or limits.seconds_a_move()
        self.load_time = load_time or limits.MOVES_A_LOAD * self._patience
        self._advice = "" if load_time else f"; {limits.TIME_VARIABLE} sets the limit"
        self.files_to_send: dict[str, bytes] = {}  # to the workers of a cluster
        self.log_file: Path | None = None  # with `keeps_log`, gets all that it prints at once
        self._copy = copy
        self._keeps_log = keeps_log
        self._has_loaded = False
        self._hook_is_untried = False
        self._starts_a_game = False
        self._is_submission = copy is not None
        self._is_packed = False
        self._is_on_a_cluster = False
        self._written: set[Path] = set()  # the files that it changes itself
        self._digests: dict[Path, str] = {}  # of its other files, as they were when it was packed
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
        self._require_its_files()
        _make_room()
        _recent.agents[id(self)] = weakref.ref(self)
        if self._keeps_log and self._log is None:
            self._log = Log(self.log_file)
        self._process = self._start()
        loaded = self._set_up(("load", self.source), replies.read_loaded)
        if not self._has_loaded:  # or it would forget what it was told since, as by `as_agent`
            self._take(loaded)

    def go_on(self) -> None:
        """Let a training that has lent its agent go on, until it lends or returns the next."""
        self._take(self._set_up((GO_ON,), replies.read_loaded))
        self.remembers = False
        self.has_game_hook = False

    def _take(self, loaded: replies.Loaded) -> None:
        self._has_loaded = True
        self.games = loaded.games
        self.exact = loaded.exact
        self.detail = loaded.detail
        self.batched = loaded.batched
        self.facts = loaded.facts
        self._hook_is_untried = loaded.has_game_hook

    def _require_its_files(self) -> None:
        for path, admitted in self._digests.items():
            if digest(path) == admitted:
                continue
            if self._is_on_a_cluster:
                raise PttError(
                    f"{self} reads files outside its folder, so each worker needs its files in "
                    f"place, but on one {path} is missing or differs; move them into its folder"
                )
            raise PttError(f"{path} changed during the run; use --resume to play {self} anew")

    def _start(self) -> Process:
        if self.source.confined:
            assert self._copy
            arguments, variables = confined_start(self._copy)
        else:
            arguments = ["-m", "ptt_env.loading.server"]
            variables = dict(os.environ)
            if variables.get("PYTHONPATH"):  # which may be relative, and it starts elsewhere
                entries = variables["PYTHONPATH"].split(os.pathsep)
                variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries))
        # It enters a copy by itself, so that one which it has removed is its own fault.
        folder = self._copy.root.anchor if self._copy else self.source.folder
        return Process(arguments, variables, folder, self._log, int(self.gigabytes * 2**30))

    def _set_up(
        self,
        request: tuple[Any, ...],
        read: Callable[[Any, bytes], Read | Fault],
        positions: int = 0,
    ) -> Read:
        """The reply to a request without which the agent cannot play. Raises `Lost`."""
        assert self._process
        reply = self._process.request(request, read, self.load_time, "to load", positions=positions)
        if isinstance(reply, Fault):
            self.take_activity()
            self.close()
            raise Lost(self._as_its_own(reply))
        return reply

    def prepare(self, game: Game) -> None:
        super().prepare(game)
        if not self._hook_is_untried:
            return
        games = [[position.for_sending() for position in turns] for turns in sample_games(game)]
        with self.or_error():
            self.load()
            asked = MOST_REPLAYS * sum(map(len, games))
            self.has_game_hook = self._set_up(
                ("try_game_hook", games), replies.read_game_hook, asked
            )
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

    def take_activity(self) -> Activity:
        if not (self._process and self.is_running):
            return Activity()
        try:
            found = self._process.request(
                ("findings",), replies.read_findings, self.load_time, "for its files"
            )
        except Lost:
            return Activity()
        self._note_files(found.files)
        return Activity(tuple(found.uses), found.drew)

    def _note_files(self, files: replies.Files) -> None:
        read = set(map(Path, files.read))
        if self._is_submission or self.source.confined:  # it could name anybody's file
            assert self._copy
            read = set(filter(self._copy.holds, read))
        else:
            read -= self._written  # by an earlier process
            self._written.update(map(Path, files.written))
        new = read.difference(self.files)
        if not new:
            return
        self.files = tuple(sorted([*self.files, *new]))
        if self._is_packed and not self._copy:
            self.late_files = {**self.late_files, **{str(path): digest(path) for path in new}}

    def fingerprint(self) -> str:
        """A copy counts whole, and as it was made."""
        if not self._copy:
            return super().fingerprint()
        made_of = self.recipe, self.epsilon, sorted(self._copy.digests.items())
        return hashlib.sha256(repr(made_of).encode()).hexdigest()[:16]

    def take_log(self) -> bytes:
        if self._log is None:
            return b""
        if self._process:
            self._process.flush_log()
        printed = self._log.take()
        if self._copy:
            text = self._copy.without_its_place(printed.decode(errors="surrogateescape"))
            return text.encode(errors="surrogateescape")
        return printed

    def pack(self, for_cluster: bool) -> None:
        """A cluster is sent the agent's files, unless some of them lie outside its folder."""
        self._is_packed = True
        self._is_on_a_cluster = for_cluster
        if self._is_submission:
            return
        folder = self.source.folder
        if for_cluster and all(path.is_relative_to(folder) for path in self.files):
            self.files_to_send = {
                path.relative_to(folder).as_posix(): path.read_bytes() for path in self.files
            }
        else:
            self._digests = {path: digest(path) for path in self.files if path not in self._written}

    @contextlib.contextmanager
    def unpacked(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self._is_on_a_cluster and not self._digests:
                stack.enter_context(self._in_a_copy(self.files_to_send))
            stack.callback(self.close)
            yield

    @contextlib.contextmanager
    def _in_a_copy(self, files: dict[str, bytes]) -> Iterator[None]:
        """Within this block, it runs from a temporary folder that holds these files."""
        old = self.source
        old_home = self._copy.home if self._copy else Path(old.folder)
        with folder_for_copies() as root:
            self._copy = Copy.make(files, old_home.name, root)
            folder = self._copy.home / Path(old.folder).relative_to(old_home)
            code = str(folder / Path(old.code).name) if old.code.endswith(".py") else old.code
            path = (str(folder), *old.path[1:])
            self.source = old._replace(folder=str(folder), path=path, code=code)
            self.files = ()
            yield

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
        question = Question(positions.for_sending(), int(rng.integers(2**63)), self._starts_a_game)
        self._starts_a_game = False
        self.load()
        assert self._process
        shape = positions.legal.shape
        read = functools.partial(replies.read_moves, shape)
        most_bytes = replies.bytes_for_moves(shape)
        moves = self._process.request(
            ("move", question), read, limit, "to move", most_bytes, len(positions)
        )
        self._note_files(moves.files)
        answers = checked(moves.answers, positions, positions.legal, "agent")
        charged = {fault: self._as_its_own(fault) for fault in set(answers.faults.values())}
        faults = {row: charged[fault] for row, fault in answers.faults.items()}
        return answers._replace(faults=faults)

    def _as_its_own(self, fault: Fault) -> Fault:
        """The fault to charge the agent with. If a machine is to blame, this raises an error."""
        full = os.strerror(errno.ENOSPC)
        if full in fault.reason:
            own_folder = str(self._copy.root) if self._copy else self.source.folder
            for folder in (own_folder, tempfile.gettempdir()):
                if shutil.disk_usage(folder).free < _FULL_DISK:
                    raise OSError(errno.ENOSPC, full, folder)
        if self._copy:
            fault = fault._replace(reason=self._copy.without_its_place(fault.reason))
        if self._is_on_a_cluster and not self._is_submission and _NOT_FOUND.search(fault.reason):
            raise PttError(
                f"{self} lacks a file on a worker, which is sent only those that it read in its "
                f"trial; read them all when it loads: {fault.reason}"
            )
        if "MemoryError" in fault.reason:
            limit = f"an agent may use {self.gigabytes:g} GB, which {limits.MEMORY_VARIABLE} sets"
            return fault._replace(reason=f"{fault.reason}; {limit}")
        return fault


def _make_room() -> None:
    """End the agents that were asked longest ago, until there is memory for one more."""
    known = (reference() for reference in _recent.agents.values())
    running = [agent for agent in known if agent and agent.is_running]
    _recent.agents = {id(agent): weakref.ref(agent) for agent in running}
    if len(running) < 2:
        return
    most = limits.most_live(statistics.fmean(agent.memory_used() for agent in running))
    surplus = max(len(running) + 1 - most, 0)
    for agent in running[:surplus]:
        agent.close()
