"""The program that a user's agent runs in. It answers a `SubprocessAgent`'s pickled requests."""

import io
import os
import pickle
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.agent.answers import ERROR, Answers, Fault
from ptt_env.agent.base import Agent, answer_each, as_agent
from ptt_env.games import Needs
from ptt_env.loading.messages import (
    EXCUSED,
    HEARTBEAT,
    LOG_MARK,
    PROGRESS,
    Findings,
    Loaded,
    Question,
    Source,
)
from ptt_env.loading.user_code import UsersMain, failed_line, fault_of, load_member
from ptt_env.loading.watching import Watcher, is_preparing_our_code
from ptt_env.rules.dice import seed_globals
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.memory import limit_own_memory
from ptt_support.processes import end_family


class Server:
    """A request names one of the public methods, and gives its arguments."""

    def __init__(self) -> None:
        # The pipes move aside, so that what the agent prints or reads cannot disturb them.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._log = os.dup(2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        self._agent: Agent | None = None
        self._watcher, self._busy, self._sending = Watcher(), threading.Event(), threading.Lock()
        self._last_beat = self._excused = 0.0

    def serve(self) -> None:
        threading.Thread(target=self._excuse_our_own_work, daemon=True).start()
        while True:
            try:
                method, *arguments = pickle.load(self._requests)
            except EOFError:  # the host is gone
                return end_family(os.getpid())
            self._last_beat, self._excused = time.monotonic(), 0.0
            self._busy.set()
            reply = getattr(self, method)(*arguments)
            self._busy.clear()
            self._send(reply)

    def start(self, memory: int) -> int:
        limit_own_memory(memory)
        return os.getpid()

    def load(self, source: Source) -> Loaded | Fault:
        try:
            found = _load(source)
            found, facts = source.training(found) if source.training else (found, None)
            self._agent = agent = as_agent(found)
            games = agent.games if isinstance(agent.games, Needs) else tuple(agent.games)
            traits = bool(agent.exact), printable(str(agent.detail)), bool(agent.batched)
            return Loaded(games, *traits, bool(agent.remembers), facts)
        except PttError as error:
            return Fault(ERROR, printable(str(error)), failed_line(error.__cause__ or error))
        except (Exception, SystemExit) as error:
            return fault_of(error)

    def move(self, question: Question) -> Answers:
        assert self._agent
        positions, seed = question.positions, question.seed
        seed_globals(seed)
        try:
            if question.starts_a_game:
                self._agent.begin_game()
        except (Exception, SystemExit) as error:
            faults = dict.fromkeys(range(len(positions)), fault_of(error))
            return Answers(np.zeros(positions.legal.shape), faults)
        rng = np.random.default_rng(seed)
        answers = answer_each(self._agent, positions, rng, fault_of, self._beat)
        return answers._replace(seconds=max(answers.seconds - self._excused, 0.0))

    def findings(self) -> Findings:
        return self._watcher.findings(self._agent.files if self._agent else ())

    def mark_log(self) -> int:
        return os.write(self._log, LOG_MARK)

    def _send(self, message: Any) -> None:
        with self._sending:
            self._replies.write(pickle.dumps(message))
            self._replies.flush()

    def _beat(self) -> None:
        if time.monotonic() - self._last_beat > HEARTBEAT:
            self._send(PROGRESS)
            self._last_beat = time.monotonic()

    def _excuse_our_own_work(self) -> None:
        main = threading.main_thread().ident or 0
        while self._busy.wait():
            began = time.monotonic()
            time.sleep(HEARTBEAT)
            if is_preparing_our_code(sys._current_frames()[main]):
                self._excused += time.monotonic() - began
                self._send(EXCUSED)


def _load(source: Source) -> Any:
    sys.path[:0] = source.path
    seed_globals(0)
    if source.pickled:
        return pickle.loads(source.pickled)
    sys.modules["__main__"] = UsersMain("__main__")
    stem = Path(source.code).stem
    name = stem if stem.isidentifier() and stem not in sys.modules else "ptt_guest"
    return load_member(source.code, source.member, name)


if __name__ == "__main__":
    Server().serve()
